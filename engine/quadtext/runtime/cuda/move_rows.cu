// Moves one field of a batch's records between the host's pinned memory and a tensor's rows.
//
// records: the address of each row's record, or 0 for a row that only pads the batch.
// The field has `words` 32-bit words, from the record's word `first`. One row of blocks a row.
extern "C" __global__ void move_rows(
    unsigned* const* records, unsigned* rows, int first, int words, int to_host
) {
    unsigned* const record = records[blockIdx.y];
    unsigned* const row = rows + (long long)blockIdx.y * words;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < words; i += gridDim.x * blockDim.x) {
        if (!to_host) row[i] = record ? record[first + i] : 0;
        else if (record) record[first + i] = row[i];
    }
}

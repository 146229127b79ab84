"""Single-linkage hierarchies of regions, one for each cue. Every node is a group."""

from dataclasses import dataclass

import cv2
import numpy as np

from quadtext import geometry
from quadtext.arrays import Flags, Floats, Indices
from quadtext.proposals.regions import Regions

# No word has more regions, nested ones included.
_LARGEST_GROUP = 128
# The spanning tree is taken over each region's nearest few, which keeps it far from quadratic.
_NEIGHBOURS = 10
# Words run sideways more often than down, so x counts for less; one cue each allows for slopes.
_X_WEIGHTS = (0.3, 0.2, 0.5, 0.3, 0.3)
# The pixels of distance for a unit of each cue; the last three are compared as logarithms.
_CUE_WEIGHTS = (0.3, 0.3, 12, 15, 15)
# People leave this share of a word's thickness around its ink.
_MARGIN = 0.12


@dataclass(frozen=True, slots=True, eq=False)
class Groups:
    """N groups. Group i has the regions `order[starts[i] : starts[i] + sizes[i]]`.

    boxes: (N, 4), around their ink.
    joined_at, parted_at: (N,), the distances at which each formed and merged into a larger one.
    votes: (N,), how many nodes, of any hierarchy, have the same box.
    """

    regions: Regions
    order: Indices
    starts: Indices
    sizes: Indices
    boxes: Floats
    joined_at: Floats
    parted_at: Floats
    votes: Indices

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, which: Indices | Flags) -> "Groups":
        columns = self.starts, self.sizes, self.boxes, self.joined_at, self.parted_at, self.votes
        return Groups(self.regions, self.order, *(column[which] for column in columns))

    def means(self, values: Floats) -> Floats:
        """Each group's mean of the regions' values, as a difference of two running sums."""
        sums = np.concatenate([[0], values[self.order].cumsum(dtype=float)])
        return np.asarray((sums[self.starts + self.sizes] - sums[self.starts]) / self.sizes)

    def padded_boxes(self) -> Floats:
        thickness = (self.boxes[:, 2:] - self.boxes[:, :2]).min(1, keepdims=True)
        return np.asarray(self.boxes + _MARGIN * thickness * np.array([-1, -1, 1, 1], np.float32))

    def quads(self) -> Floats:
        """(N, 4, 2): the tightest rectangles, with a margin, and upright unless turning pays."""
        quads = geometry.corners(self.boxes)
        areas, outlines = geometry.signed_areas(quads).tolist(), self.regions.outlines
        for index, (start, size) in enumerate(zip(self.starts, self.sizes, strict=True)):
            tightest = cv2.minAreaRect(outlines[self.order[start : start + size]].reshape(-1, 2))
            if tightest[1][0] * tightest[1][1] < 0.93 * areas[index]:
                quads[index] = cv2.boxPoints(tightest)
        return geometry.grown(geometry.upright(quads), _MARGIN)


def hierarchy(regions: Regions, cue: int) -> Groups:
    """Merge clusters along the spanning tree, nearest first, carrying their boxes and members."""
    count = len(regions)
    roots, following = list(range(count)), [-1] * count
    # A cluster's members are a linked list from its root; `nodes` has its latest entry below.
    lasts, nodes = list(range(count)), list(range(count))
    heads, sizes, boxes = list(range(count)), [1] * count, regions.boxes.tolist()
    joined_at, parted_at = [0.0] * count, [1e3] * count
    for a, b, distance in _spanning_edges(regions, cue):
        while roots[a] != a:
            roots[a] = roots[roots[a]]
            a = roots[a]
        while roots[b] != b:
            roots[b] = roots[roots[b]]
            b = roots[b]
        first, second = nodes[a], nodes[b]
        parted_at[first] = parted_at[second] = distance
        roots[b], following[lasts[a]], lasts[a], nodes[a] = a, b, lasts[b], len(heads)
        p, q = boxes[first], boxes[second]
        boxes.append((min(p[0], q[0]), min(p[1], q[1]), max(p[2], q[2]), max(p[3], q[3])))
        heads.append(a)
        sizes.append(sizes[first] + sizes[second])
        joined_at.append(distance)
        parted_at.append(1e3)
    order = []
    for member in [index for index, root in enumerate(roots) if root == index]:
        while member >= 0:
            order.append(member)
            member = following[member]
    groups = Groups(
        regions,
        np.array(order, np.intp),
        np.argsort(order)[heads],
        np.array(sizes, np.intp),
        np.array(boxes, np.float32).reshape(-1, 4),
        np.array(joined_at, np.float32),
        np.array(parted_at, np.float32),
        np.ones(len(heads), np.intp),
    )
    return groups.take(groups.sizes <= _LARGEST_GROUP)


def _spanning_edges(regions: Regions, cue: int) -> list[tuple[int, int, float]]:
    # Imported here, because it takes longer than all else that the service loads.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree
    from scipy.spatial import KDTree

    if len(regions) < 2:
        return []
    boxes, values, apart = regions.boxes.astype(float), regions.cues[:, cue], 1e7
    points = np.column_stack(
        [
            (boxes[:, 0] + boxes[:, 2]) / 2 * _X_WEIGHTS[cue] + apart * regions.layers,
            (boxes[:, 1] + boxes[:, 3]) / 2,
            (values if cue < 2 else np.log1p(values)) * _CUE_WEIGHTS[cue],
        ]
    )
    nearest = KDTree(points).query(points, _NEIGHBOURS, distance_upper_bound=apart / 2)
    distances, others = map(np.asarray, nearest)
    rows, columns = np.isfinite(distances).nonzero()
    # A sparse graph takes a length of zero for no edge.
    edges = distances[rows, columns] + 1e-3, (rows, others[rows, columns])
    tree = minimum_spanning_tree(coo_array(edges, (len(points),) * 2).tocsr()).tocoo()
    order = np.argsort(tree.data, kind="stable")
    return list(
        zip(*(part[order].tolist() for part in (tree.row, tree.col, tree.data)), strict=True)
    )


def distinct(hierarchies: list[Groups]) -> Groups:
    """The groups of all hierarchies over the same regions: the largest for each box."""
    regions = hierarchies[0].regions
    groups = Groups(
        regions,
        np.concatenate([each.order for each in hierarchies]),
        np.concatenate([each.starts + i * len(regions) for i, each in enumerate(hierarchies)]),
        *(
            np.concatenate([getattr(each, name) for each in hierarchies])
            for name in ("sizes", "boxes", "joined_at", "parted_at", "votes")
        ),
    )
    keys = np.rint(groups.boxes)
    order = np.lexsort([-groups.sizes, *keys.T])
    firsts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-1).any(1))
    kept = groups.take(order[firsts])
    kept.votes[:] = np.diff(firsts, append=len(order))
    return kept

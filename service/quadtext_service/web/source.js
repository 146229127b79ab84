// A file that is being read, and the pictures of its pages. Pages have their numbers in the file.

import { Problem, call, callForJson } from "./api.js";

const JPEG = /^\xff\xd8\xff/, TIFF_OR_PDF = /^II|^MM|%PDF-/;
const MOST_PROPOSALS = 300;

export class Source {
  // Null until it is known.
  pageCount = null;
  #isJpeg;
  #calls = new AbortController();
  #fetched = new Map();
  #urls = [];

  // The bytes are copied, because a browser will not send a file that has since changed on disk.
  static async open(file, maxBytes = Infinity) {
    if (file.size > maxBytes) {
      throw new Problem(`${file.name} is over this service's limit of ${maxBytes / 1e6} MB.`);
    }
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Problem(`${file.name} cannot be opened. It may be a folder, or have been moved.`);
    });
    return new Source(bytes, file.name);
  }

  constructor(bytes, name) {
    // With this type, a link to the file can only save it, and never runs it as a page of ours.
    this.file = new File([bytes], name, { type: "application/octet-stream" });
    this.url = this.#urlOf(this.file);
    const start = String.fromCharCode(...new Uint8Array(bytes.slice(0, 1024)));
    this.#isJpeg = JPEG.test(start);
    if (!TIFF_OR_PDF.test(start)) this.pageCount = 1;
  }

  get signal() {
    return this.#calls.signal;
  }

  // The count comes with any page's picture.
  async countPages(number) {
    if (!this.pageCount) await this.picture(number);
  }

  // Gives { url, width, height }. A JPEG looks the same to the browser, which saves an upload.
  picture(number) {
    const drawn = async () => {
      const { blob, headers } = await call("preview", this.#request({ pages: number }));
      this.pageCount = Number(headers.get("X-Page-Count"));
      return measured(this.#urlOf(blob));
    };
    return this.#once(`picture ${number}`, () => (this.#isJpeg ? measured(this.url).catch(drawn) : drawn()));
  }

  heatmap(number) {
    return this.#once(`heatmap ${number}`, async () => {
      const { blob } = await call("heatmap", this.#request({ pages: number }));
      return this.#urlOf(blob);
    });
  }

  proposals(number) {
    const request = this.#request({ pages: number, limit: MOST_PROPOSALS });
    return this.#once(`proposals ${number}`, () => callForJson("proposals", request));
  }

  close() {
    this.#calls.abort();
    for (const url of this.#urls) URL.revokeObjectURL(url);
  }

  #request(fields) {
    return { file: this.file, fields, signal: this.signal };
  }

  #urlOf(blob) {
    this.#urls.push(URL.createObjectURL(blob));
    return this.#urls.at(-1);
  }

  // A failure is not kept, so the next call tries again.
  #once(name, get) {
    if (!this.#fetched.has(name)) {
      this.#fetched.set(name, get());
      this.#fetched.get(name).catch(() => this.#fetched.delete(name));
    }
    return this.#fetched.get(name);
  }
}

function measured(url) {
  return new Promise((resolve, reject) => {
    const image = new Image();
    image.onload = () => resolve({ url, width: image.naturalWidth, height: image.naturalHeight });
    image.onerror = () => reject(new Problem("This browser cannot show the page's picture."));
    image.src = url;
  });
}

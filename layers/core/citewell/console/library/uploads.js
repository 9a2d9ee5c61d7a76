// Sends files to a collection, a few at a time. It goes on while the user looks at other pages.

import { api, ApiError, urlOf } from "../api.js";
import { remember, remembered, session } from "../session.js";
import { counted, number, size } from "../ui/format.js";

const AT_ONCE = 4;
// Room in a multipart body for its boundaries, the path and the principals.
const FORM_BYTES = 64 * 1024;

const queues = new Map();

/** A sentence about each upload that is under way. */
export function unfinishedUploads() {
  const about = ({ collection, sent, total }) =>
    `The upload to ${collection.fullName} got as far as ${number(sent)} of ${counted(total, "file")}.`;
  return [...queues.values()]
    .filter((queue) => queue.busy)
    .map(about)
    .join(" ");
}

addEventListener("beforeunload", (event) => {
  const note = unfinishedUploads();
  if (note && session.secret) event.preventDefault();
  else if (note) remember("farewell", `${remembered("farewell")} ${note}`.trim());
});

/** XMLHttpRequest, because fetch does not report an upload's progress. The URL is signed, so no key goes with it. */
function put(url, file, onSent) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => onSent(event.loaded);
    request.onloadend = () => {
      if (request.status >= 200 && request.status < 300) resolve();
      else reject(new ApiError(`The upload broke off (${request.status || "no reply"}). Add the file again.`));
    };
    request.open("PUT", url);
    request.send(file);
  });
}

async function upload(collection, { path, file, principals }, onSent) {
  const { max_request_bytes, max_file_bytes } = session.info.limits;
  if (file.size > max_file_bytes)
    throw new Error(`It is ${size(file.size)}, and the limit is ${size(max_file_bytes)}.`);
  if (file.size + FORM_BYTES <= max_request_bytes) {
    const body = new FormData();
    body.set("path", path);
    body.set("keep_labels", "true");
    if (principals) body.set("principals", JSON.stringify(principals));
    body.set("file", file, "file");
    return api.post(`${collection.path}/files`, { body, repeatable: true });
  }
  const json = { path, size: file.size, principals, keep_labels: true };
  const { id, upload_url } = await api.post(`${collection.path}/uploads`, { json, repeatable: true });
  // Behind a proxy, a local server does not know the address by which the browser reaches it.
  const token = new URL(upload_url).searchParams.get("token");
  await put(token ? urlOf(`uploads/${id}`, { token }) : upload_url, file, onSent);
  return api.post(`${collection.path}/uploads/${id}:finish`, { repeatable: true });
}

/** Fires `start` when it gets work, and `change` whenever its figures change. */
class UploadQueue extends EventTarget {
  #waiting = [];
  #workers = 0;
  refused = [];
  unsent = [];
  stopping = false;

  constructor(collection) {
    super();
    this.collection = collection;
  }

  get busy() {
    return this.#workers > 0;
  }

  /** Each is `{ path, file, principals }`. One that replaces a file keeps whatever labels it does not bring. */
  add(files) {
    if (!files.length) return;
    if (!this.busy) Object.assign(this, { total: 0, sent: 0, totalBytes: 0, sentBytes: 0, refused: [], unsent: [] });
    this.stopping = false;
    for (const one of files) {
      this.#waiting.push(one);
      this.total += 1;
      this.totalBytes += one.file.size;
    }
    for (let spare = Math.min(AT_ONCE - this.#workers, this.#waiting.length); spare > 0; spare--) this.#work();
    this.#changed();
    this.dispatchEvent(new Event("start"));
  }

  /** Sends those that were refused, or those that were not sent. The others stay on their list. */
  again(files) {
    const [refused, unsent] = [this.refused, this.unsent].map((list) => (list === files ? [] : list));
    this.add(files);
    Object.assign(this, { refused, unsent, total: this.total + refused.length + unsent.length });
  }

  /** Files that are on their way still arrive. */
  stop() {
    this.stopping = true;
    this.unsent = this.unsent.concat(this.#waiting.splice(0));
    this.#changed();
  }

  discard() {
    this.stop();
    queues.delete(this.collection.path);
  }

  async #work() {
    this.#workers += 1;
    while (this.#waiting.length && session.secret) {
      const one = this.#waiting.shift();
      let reported = 0;
      const onSent = (bytes) => {
        this.sentBytes += bytes - reported;
        reported = bytes;
        this.#changed();
      };
      await upload(this.collection, one, onSent).then(
        () => (this.sent += 1),
        ({ message }) => this.refused.push({ ...one, message }),
      );
      onSent(one.file.size);
    }
    this.#workers -= 1;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

export function uploadsTo(collection) {
  if (!queues.has(collection.path)) queues.set(collection.path, new UploadQueue(collection));
  return queues.get(collection.path);
}

// Sends an archive in chunks.

import { api } from "../api.js";

const UPLOADS = "api/admin/import/upload";
// Below the server's limit where that is large, so that progress shows and a retry repeats little.
const CHUNK_BYTES = 8 * 1024 * 1024;

/** Gives `use` the route of the whole upload. Unless that starts an import, and gives its task, the upload is aborted. */
export async function withUpload(file, onSent, signal, use) {
  const upload = await api.post(`${UPLOADS}/start`, { json: { total_size: file.size, filename: file.name } });
  const path = `${UPLOADS}/${upload.upload_id}`;
  const length = Math.min(upload.max_chunk_size, CHUNK_BYTES);
  let started;
  try {
    for (let offset = 0; offset < file.size; onSent(offset)) {
      const chunk = { body: file.slice(offset, offset + length), signal, repeatable: true };
      // A chunk whose reply was lost is refused the second time, with the offset to go on from.
      const reply = await api.put(`${path}/chunk?offset=${offset}`, chunk).catch((error) => {
        if (error.detail?.received === undefined) throw error;
        return error.detail;
      });
      offset = reply.received;
    }
    return (started = await use(path));
  } finally {
    // The server also clears away abandoned uploads, so a failure to abort must not hide the cause.
    if (!started) await api.delete(path).catch(() => null);
  }
}

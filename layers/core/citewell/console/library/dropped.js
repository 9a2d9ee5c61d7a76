// Turns what was dropped or chosen into `{ files, hidden }`: each file as `{ path, file }`, and the paths left out.

const LITTER = ["thumbs.db", "desktop.ini", "__macosx"];

/** As `citewell sync` decides it. "~$" marks the lock file that Office keeps beside an open document. */
const isHidden = (name) => /^(\.|~\$)/.test(name) || LITTER.includes(name.toLowerCase());

export function chosenFiles(chosen) {
  const [files, hidden] = [[], new Set()];
  for (const file of chosen) {
    const parts = (file.webkitRelativePath || file.name).split("/");
    // What was chosen by its own name is wanted, whatever that name is.
    const at = parts.findIndex((name, depth) => depth > 0 && isHidden(name));
    if (at < 0) files.push({ path: `/${parts.join("/")}`, file });
    else hidden.add(`/${parts.slice(0, at + 1).join("/")}`);
  }
  return { files, hidden: [...hidden] };
}

async function collect(entry, found) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    found.files.push({ path: entry.fullPath, file });
    return;
  }
  const reader = entry.createReader();
  // Each call gives only the next few entries.
  const more = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let children = await more(); children.length; children = await more()) {
    for (const child of children) {
      if (isHidden(child.name)) found.hidden.push(child.fullPath);
      else await collect(child, found);
    }
  }
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = { files: [], hidden: [] };
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry) await collect(entry, found);
    else found.files.push(...chosenFiles([file]).files);
  }
  return found;
}

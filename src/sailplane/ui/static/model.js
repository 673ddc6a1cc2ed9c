// The objects that the server reports, and the trees that they form.

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
}

export async function ask(path, query) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { headers });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

const ORDER = ["claim", "composite", "managed", "other"];
export const objects = new Map();
export const parents = new Map();
export let roots = [];

function named(id, row) {
  const [type, namespace, name] = id.split("/");
  const label = namespace ? `${namespace}/${name}` : name;
  const text = `${type} ${label} ${row.role} ${row.cloud} ${row.message}`.toLowerCase();
  return { ...row, id, kind: type.split(".")[0], label, text };
}

export const object = (id) =>
  objects.get(id) ?? named(id, { health: "unread", state: "Not read", message: "", role: "", cloud: "", children: [] });

// An object gets at most one parent, so a cycle of references cannot loop.
export const childrenOf = (id) => object(id).children.filter((child) => parents.get(child) === id);

export function rootOf(id) {
  while (parents.has(id)) id = parents.get(id);
  return id;
}

export function take(rows) {
  for (const [id, row] of Object.entries(rows)) row ? objects.set(id, named(id, row)) : objects.delete(id);
  parents.clear();
  for (const { id, children } of objects.values()) {
    for (const child of children) if (!parents.has(child) && rootOf(id) !== child) parents.set(child, id);
  }
  const rank = (id) => ORDER.indexOf(objects.get(id).category);
  roots = [...objects.keys()].filter((id) => !parents.has(id)).sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));
}

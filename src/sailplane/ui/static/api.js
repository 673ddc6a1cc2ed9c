// Requests to `sailplane ui`. The token is kept for this origin, so that a link without it works in any tab.

// A token from the address replaces the stored one only once it has worked, since the address may be an old one.
let offered = null;

export const offerToken = (token) => (offered = token);

export async function ask(path, query = {}) {
  const token = offered ?? localStorage.getItem("token");
  const request = { headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } };
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, request).catch(() => {
    throw new Error("`sailplane ui` does not answer, so what you see may be out of date. If it has stopped, start it again.");
  });
  if (offered !== null && token === offered) {
    offered = null;
    if (response.status === 401) return ask(path, query);
    localStorage.setItem("token", token);
  }
  const body = await response.json().catch(() => ({ error: "`sailplane ui` has failed. Its terminal says why." }));
  if (!response.ok || body.error) throw new Error(body.error);
  return body;
}

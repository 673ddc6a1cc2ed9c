// The objects that the server reports, and the trees that they form. An ID is `Kind.group/namespace/name`.

const ORDER = ["claim", "composite", "managed", "other"];
// It puts subnet-9 before subnet-10.
export const byText = new Intl.Collator("en", { numeric: true }).compare;

export const model = {
  objects: new Map(),
  roots: [],
  definitions: [],
  // How many objects have each level of health, packages and XRDs apart.
  counts: {},
  total: 0,
  // It grows with each change, so that what is derived from the model can be kept until then.
  revision: 0,
  cluster: {},
  forbidden: [],
  // Why all this may be out of date.
  problem: "",
  loading: true,
};
const parents = new Map(), byLabel = new Map(), absent = new Map();

function entry(id, row) {
  const [type, namespace = "", name = ""] = id.split("/"), kind = type.split(".")[0];
  const defaults = { role: "", cloud: "", labels: {}, warnings: [], children: [], links: [], approvals: [], values: [] };
  const label = `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
  return { ...defaults, ...row, id, type, kind, namespace, name, label, title: row.role || name, below: [], size: 0, ...row.health };
}

// An object that has no row, though an XR, a reference or the address names it.
const missing = (id) => entry(id, { category: "other", health: { level: "absent", state: "Does not exist" } });

export const object = (id) => model.objects.get(id) ?? absent.get(id) ?? missing(id);

// The object that a message calls `Kind name` or `Kind namespace/name`, if there is only one.
export const labelled = (label) => byLabel.get(label);

export const parentOf = (id) => parents.get(id);

// The IDs from the root down to the object's parent.
export function ancestorsOf(id) {
  const above = [];
  while ((id = parents.get(id))) above.unshift(id);
  return above;
}

export const rootOf = (id) => ancestorsOf(id)[0] ?? id;

export function take({ rows, whole, cluster, forbidden = [], loading }) {
  if (whole) model.objects.clear();
  for (const [id, row] of Object.entries(rows)) row ? model.objects.set(id, entry(id, row)) : model.objects.delete(id);
  Object.assign(model, { cluster, forbidden, loading });
  if (!whole && !Object.keys(rows).length) return;
  link();
  judge();
}

function link() {
  for (const index of [parents, byLabel, absent]) index.clear();
  for (const each of model.objects.values()) {
    byLabel.set(each.label, byLabel.has(each.label) ? undefined : each);
    // An object gets at most one parent, so a cycle of references cannot loop.
    const children = each.children.filter((child) => !parents.has(child) && rootOf(each.id) !== child && parents.set(child, each.id));
    for (const child of children) if (!model.objects.has(child)) absent.set(child, missing(child));
    each.below = children.map(object).sort((a, b) => byText(a.title, b.title));
    // A claim's XR has a generated name, so it goes by the claim's.
    if (each.category === "claim") for (const child of each.below) child.title = each.title;
  }
  const tops = [...model.objects.values()].filter((each) => !parents.has(each.id));
  model.definitions = tops.filter((each) => each.category === "definition").sort((a, b) => byText(a.id, b.id));
  // An object of another kind may only have copied a composed resource's labels.
  model.roots = tops.filter((each) => each.category !== "definition" && (each.category !== "other" || each.role))
    .sort((a, b) => ORDER.indexOf(a.category) - ORDER.indexOf(b.category) || byText(a.title, b.title) || byText(a.id, b.id));
}

// Gives each object its `level` and `state`. An XR fails if anything beneath it does, whatever its own conditions say.
export function judge() {
  const now = Date.now() / 1000, counts = { ready: 0, waiting: 0, failing: 0, paused: 0, absent: 0, unreadable: 0 };
  function visit(each) {
    const { level, state, waitsUntil = 0, failureBeneath } = each.health, isPatient = now < waitsUntil;
    each.below.forEach(visit);
    const hidesFailure = failureBeneath && !isPatient && each.below.some((child) => child.level === "unreadable");
    const failsBeneath = hidesFailure || each.below.some((child) => child.level === "failing");
    if (failsBeneath && (level !== "failing" || isPatient)) Object.assign(each, { level: "failing", state: "Failing beneath" });
    else Object.assign(each, level === "failing" && isPatient ? { level: "waiting", state: "Waiting" } : { level, state });
    each.size = each.below.reduce((sum, child) => sum + child.size + 1, 0);
    each.isMarked = Boolean(each.held || each.approvals.length || each.warnings.length);
    counts[each.level]++;
  }
  model.roots.forEach(visit);
  Object.assign(model, { counts, total: Object.values(counts).reduce((a, b) => a + b) - counts.absent });
  model.revision++;
}

// Wraps a function, so that it runs again only when the model or an argument has changed.
export function cached(derive) {
  let key, value;
  return (...values) => {
    const wanted = JSON.stringify([model.revision, values]);
    if (wanted !== key) [key, value] = [wanted, derive(...values)];
    return value;
  };
}

// Matches the objects' references and selectors with their targets, in both directions.

import { cached, model, object, parentOf } from "./model.js";

const index = cached(() => {
  const named = new Map(), referrers = new Map(), selecting = [];
  const add = (map, key, value) => (map.get(key) ?? map.set(key, []).get(key)).push(value);
  for (const each of model.objects.values()) if (each.category === "managed") add(named, `${each.namespace}/${each.name}`, each);
  for (const from of model.objects.values()) {
    for (const link of from.links) {
      if (!link.name) selecting.push({ from, link });
      else add(referrers, targetOf(from, link, named), { from, link });
    }
  }
  return { named, referrers, selecting };
});

function targetOf(from, { kind, namespace, name }, named) {
  // Without a kind, the name must be enough. An object often has the name of the one that it refers to.
  const others = kind ? [] : (named.get(`${namespace}/${name}`) ?? []).filter((each) => each !== from);
  if (others.length === 1) return others[0].id;
  return model.objects.has(`${kind}//${name}`) ? `${kind}//${name}` : `${kind}/${namespace}/${name}`;
}

// Whether a selector that has not chosen yet matches the candidate.
export function selects(from, { kind, namespace, selector }, candidate) {
  const isSibling = parentOf(from.id) && parentOf(from.id) === parentOf(candidate.id);
  return candidate.type === kind && candidate !== from && [namespace, ""].includes(candidate.namespace)
    && (isSibling || !selector.matchControllerRef)
    && Object.entries(selector.matchLabels ?? {}).every(([key, value]) => candidate.labels[key] === value);
}

// Each link of the object with its targets. An open selector is matched against `candidates`, or else all objects.
export function referencesOf(from, candidates = null) {
  return from.links.map((link) => ({
    link,
    targets: link.name
      ? [object(targetOf(from, link, index().named))]
      : [...(candidates ?? model.objects.values())].filter((each) => selects(from, link, each)),
  }));
}

// The objects that refer to this one, each with its link.
export function referrersOf(target) {
  const { referrers, selecting } = index();
  return [...(referrers.get(target.id) ?? []), ...selecting.filter(({ from, link }) => selects(from, link, target))];
}

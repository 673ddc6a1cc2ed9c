// Finds the objects that have all the words of a search, and the places where they have them.

const texts = new WeakMap();

export const wordsOf = (search) => search.toLowerCase().split(/\s+/).filter(Boolean);

// Pairs of a field and its text, the most telling first.
const fieldsOf = (each) => [
  ["name", each.name],
  ["external name", each.cloud],
  ["namespace", each.namespace],
  ...each.values,
  ...Object.entries(each.labels).map(([key, value]) => ["label", `${key}=${value}`]),
  ["kind", each.type],
];

export function matches(each, words) {
  if (!words.length) return true;
  if (!texts.has(each)) texts.set(each, [each.role, each.health.state, ...fieldsOf(each).map(([, text]) => text)].join("\n").toLowerCase());
  return words.every((word) => texts.get(each).includes(word));
}

// The fields that have any of the words, those with the most first.
export function placesOf(each, words) {
  const count = ([, text]) => words.filter((word) => text.toLowerCase().includes(word)).length;
  return fieldsOf(each).filter(count).sort((a, b) => count(b) - count(a));
}

// The match that Enter selects. An ID is in its resource and in all that refer to it, and an error is in its
// resource and in every XR above. The resource itself is the one that the reader is after.
export function best(found, words) {
  const phrase = words.join(" "), hasAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  const own = (each) => each.values.filter(([field]) => !field.startsWith("spec")).map(([, text]) => text);
  const tests = [
    (each) => [each.title, each.name, each.cloud].some((text) => text.toLowerCase() === phrase),
    (each) => !each.below.length && own(each).some((text) => text.toLowerCase() === phrase),
    (each) => hasAll(`${each.kind} ${each.title} ${each.cloud}`),
    (each) => !each.below.length && own(each).some(hasAll),
    (each) => !each.below.length,
  ];
  for (const test of tests) {
    const winner = found.find(test);
    if (winner) return winner;
  }
  return found[0];
}

// Splits a text at the words. The parts at odd positions are the matches.
export function splitAt(text, words) {
  const escaped = words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return words.length ? text.split(new RegExp(`(${escaped.join("|")})`, "i")) : [text];
}

// The text from shortly before the whole phrase or else its first word, for a line that is too short for all of it.
export function excerpt(text, words, lead) {
  const found = [words.join(" "), ...words].map((word) => text.toLowerCase().indexOf(word)).find((at) => at >= 0) ?? 0;
  return (found > lead ? `…${text.slice(found - lead)}` : text).slice(0, 300);
}

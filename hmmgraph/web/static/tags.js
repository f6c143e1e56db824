// Tags as text, and what to suggest for a few typed letters.

import { collection } from "./api.js";
import { counted } from "./dom.js";

const MOST_SUGGESTED = 7;

export const facetOf = (tag) => (tag.includes(":") ? tag.slice(0, tag.indexOf(":")) : "");
export const nameOf = (tag) => tag.slice(tag.indexOf(":") + 1);
export const facets = () => [...new Set(Object.keys(collection.tags).map(facetOf))].filter(Boolean).sort();

// Close to the server's spelling, which has the last word when a tag is saved.
const spelled = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(/ ?: ?/, ":").trim();

/** The collection's tags that fit, best first: by how they fit, then those in `facet`, then by use. */
export function knownTags(text, facet) {
  const typed = spelled(text);
  const fit = (tag) => {
    const name = nameOf(tag);
    return [tag === typed || name === typed, name.startsWith(typed) || tag.startsWith(typed), true].indexOf(true);
  };
  return Object.entries(collection.tags)
    .filter(([tag]) => (typed.includes(":") ? tag : nameOf(tag)).includes(typed))
    .sort(([a, m], [b, n]) => fit(a) - fit(b) || (facetOf(b) === facet) - (facetOf(a) === facet) || n - m)
    .slice(0, MOST_SUGGESTED)
    .map(([tag, songs]) => ({ value: tag, label: tag, note: counted(songs, "song") }));
}

/** `knownTags`, and the new tags that the text could mean: in `facet` if there is one, or else in any. */
export function knownOrNewTags(text, facet) {
  const typed = spelled(text);
  const homes = facet ? [facet] : facets().slice(0, 4);
  const meant = typed.includes(":") ? [typed] : [...(facet ? [] : [typed]), ...homes.map((home) => `${home}:${typed}`)];
  const fresh = meant
    .filter((tag) => nameOf(tag) && !Object.hasOwn(collection.tags, tag))
    .map((tag) => ({ value: tag, label: tag, note: "new tag" }));
  const known = knownTags(text, facet);
  // While one facet is under review, a word from another facet is not the first guess.
  const inPlace = ({ value }) => !facet || typed.includes(":") || facetOf(value) === facet;
  return [...known.filter(inPlace), ...fresh, ...known.filter((option) => !inPlace(option))];
}

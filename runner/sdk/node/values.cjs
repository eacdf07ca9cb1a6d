// JavaScript values as JSON, without the losses that would make two calls look alike.
"use strict";

const maxDepth = 64;
// An instance's fields tell two orders apart. Following them further leads into clients and their pools.
const maxInstanceDepth = 2;

/** Counts the values that could not be read. Different ones may get the same placeholder. */
let unread = 0;

/**
 * Returns a copy that is made of what JSON has. It never throws.
 * @param {any} value
 * @param {unknown[]} [within]
 * @param {number} [instances]
 * @returns {unknown}
 */
function plain(value, within = [], instances = 0) {
  if (typeof value === "bigint") return value.toString();
  if (typeof value === "symbol") return placeholder(value.toString());
  if (typeof value === "function") return placeholder(value.name || "function");
  if (value === null || typeof value !== "object") return value ?? null;
  try {
    if (!within.includes(value) && within.length < maxDepth) return convert(value, [...within, value], instances);
  } catch {
    // A getter or a toJSON threw.
  }
  return placeholder(value.constructor?.name);
}

/**
 * @param {any} value
 * @param {unknown[]} within
 * @param {number} instances
 */
function convert(value, within, instances) {
  const inner = (/** @type {unknown} */ item) => plain(item, within, instances);
  const text = (/** @type {unknown} */ item) => (typeof item === "string" ? item : JSON.stringify(item));
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Set) return [...value].map(inner).sort((a, b) => (text(a) < text(b) ? -1 : 1));
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [text(inner(key)), inner(item)]));
  if (value instanceof Uint8Array || value instanceof ArrayBuffer) return Buffer.from(new Uint8Array(value)).toString("latin1");
  if (value instanceof Error) return describe(value);
  if (value instanceof RegExp || value instanceof URLSearchParams) return String(value);
  if (typeof value.toJSON === "function") return inner(value.toJSON());
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    if (fields.length === 0 || instances++ >= maxInstanceDepth) return placeholder(value.constructor?.name);
  }
  return Object.fromEntries(fields.map(([name, item]) => [name, inner(item)]));
}

/** @param {string | undefined} name */
function placeholder(name) {
  unread++;
  return `<${name || "Object"}>`;
}

/**
 * Does what plain does, but throws for what would look the same in every call.
 * Under such a key, each repeat would pass for a replay.
 * @param {unknown} value
 * @param {boolean} inEveryPart
 */
function comparable(value, inEveryPart) {
  const before = unread;
  const copy = plain(value);
  if (unread > before && (inEveryPart || typeof copy === "string")) {
    throw new TypeError(`${JSON.stringify(copy)} cannot be compared: return text, numbers, or an array of them`);
  }
  return copy;
}

/**
 * Returns what was thrown as a trace holds it.
 * @param {unknown} error
 * @returns {string}
 */
function describe(error) {
  return error instanceof Error ? `${error.name}: ${error.message}` : JSON.stringify(plain(error));
}

module.exports = { plain, comparable, describe };

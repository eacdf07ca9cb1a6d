"use strict";

/** @import { Markable, ReadOptions, WriteOptions } from "./types.cjs" */

class InjectedFaultError extends Error {
  name = "InjectedFaultError";
  // With this code it reaches the handler that was written for the real failure.
  code = "ECONNRESET";
}

/**
 * @template {Markable} F
 * @param {"read" | "write"} kind
 * @param {string} name
 * @param {F} fn
 * @param {WriteOptions<F>} options
 * @returns {F}
 */
function mark(kind, name, fn, options) {
  if (typeof name !== "string" || name === "" || typeof fn !== "function") {
    throw new TypeError(`${kind} takes a name and a function, as in ${kind}("refund", refund)`);
  }
  const known = kind === "write" ? ["identity", "key", "applied", "raises"] : ["raises"];
  for (const [option, value] of Object.entries(options)) {
    if (!known.includes(option) || (value !== undefined && typeof value !== "function")) {
      throw new TypeError(`${name} has a bad option ${option}: ${kind} takes functions as ${known.join(", ")}`);
    }
  }
  if (!process.env.AGENTIDEM_SOCKET) return fn;
  const injected = (/** @type {string} */ text) => new InjectedFaultError(text);
  return /** @type {F} */ (require("./call.cjs").watch({ ...options, kind, name, fn, injected }));
}

/**
 * @template {Markable} F
 * @param {string} name
 * @param {F} fn
 * @param {ReadOptions} [options]
 */
function read(name, fn, options = {}) {
  return mark("read", name, fn, options);
}

/**
 * @template {Markable} F
 * @param {string} name
 * @param {F} fn
 * @param {WriteOptions<F>} [options]
 */
function write(name, fn, options = {}) {
  return mark("write", name, fn, options);
}

module.exports = { read, write, InjectedFaultError };

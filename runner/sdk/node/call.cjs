// A marked call under test, in the protocol that docs/protocol.md describes.
"use strict";

const { randomUUID } = require("node:crypto");
const { types } = require("node:util");
const link = require("./link.cjs");
const { enclosing, watchTraffic } = require("./traffic.cjs");
const { plain, comparable, describe } = require("./values.cjs");

/**
 * @import { Markable, WriteOptions } from "./types.cjs"
 * @typedef {WriteOptions<Markable> & {kind: string, name: string, fn: Markable, injected: (text: string) => unknown}} Mark
 */

/** What each option's answer is turned into. */
const readers = {
  identity: (/** @type {unknown} */ value) => comparable(value, false),
  key: (/** @type {unknown} */ value) => comparable(value, true),
  applied: Boolean,
  raises: (/** @type {unknown} */ value) => value,
};

class Call {
  id = randomUUID();
  parent = enclosing.getStore();
  sent = false;
  isAsync = false;
  isBystander = () => false;

  /**
   * @param {Mark} mark
   * @param {unknown} self
   * @param {unknown[]} args
   */
  constructor(mark, self, args) {
    this.mark = mark;
    this.body = () => mark.fn.apply(self, args);
    const values = /** @type {unknown[]} */ (plain(args));
    const [first] = values;
    const isRecord = values.length === 1 && first !== null && typeof first === "object" && !Array.isArray(first);
    /** The runner's latest word. */
    this.order = link.ask(this.id, {
      type: "begin",
      version: 1,
      id: this.id,
      parent: this.parent?.id,
      name: mark.name,
      kind: mark.kind,
      input: isRecord ? first : { args: values },
      identity: this.option("identity", args),
      key: this.option("key", args),
    });
  }

  /**
   * Runs one of the mark's options. The runner hears of a failure, since the target may swallow it.
   * @param {keyof typeof readers} option
   * @param {unknown[]} args
   */
  option(option, args) {
    const given = /** @type {Markable | undefined} */ (this.mark[option]);
    if (!given) return undefined;
    try {
      const value = given(...args);
      if (types.isPromise(value)) throw new TypeError("it must not be async");
      return readers[option](value);
    } catch (cause) {
      const error = `the ${option} of ${this.mark.name} threw ${describe(cause)}`;
      link.ask(randomUUID(), { type: "problem", error });
      throw new Error(error, { cause });
    }
  }

  /** @param {object} ending */
  end(ending) {
    this.order = link.ask(this.id, { type: "end", async: this.isAsync, bystander: this.isBystander(), ...ending });
  }

  /** @param {unknown} result */
  returned(result) {
    let applied;
    try {
      applied = this.option("applied", [result]);
    } catch (error) {
      throw this.threw(error);
    }
    this.end({ result: plain(result), applied });
  }

  /**
   * Ends a call whose own error is what the caller gets, whatever the fault.
   * @param {unknown} error
   */
  threw(error) {
    // These are the two that an AbortSignal gives.
    const cancelled = error instanceof Error && ["AbortError", "TimeoutError"].includes(error.name) && "code" in error;
    this.end({ error: describe(error), cancelled });
    if (this.order.do === "wait") link.next(this.id);
    return error;
  }

  /** Returns when the call may go on, or throws the injected error. */
  obey() {
    if (this.order.do === "wait") this.order = link.next(this.id);
    if (this.order.do === "fail") throw this.option("raises", []) ?? this.mark.injected(this.order.error);
    if (this.order.do === "abort") throw new Error(`agentidem: ${this.order.error}`);
  }

  start() {
    this.obey();
    if (this.order.services) this.isBystander = watchTraffic(this);
    try {
      return enclosing.run(this, this.body);
    } catch (error) {
      throw this.threw(error);
    }
  }

  /** Whether a function that is not declared async returns a promise shows only once it has been called. */
  run() {
    if (this.order.async) return this.runAsync();
    const result = this.start();
    if (typeof result?.then === "function") {
      this.isAsync = true;
      return this.finish(result);
    }
    this.returned(result);
    this.obey();
    return result;
  }

  async runAsync() {
    if (this.order.do === "wait") this.order = await link.later(this.id);
    return this.finish(this.start());
  }

  /** @param {PromiseLike<unknown>} pending */
  async finish(pending) {
    let result;
    try {
      result = await pending;
    } catch (error) {
      throw this.threw(error);
    }
    this.returned(result);
    if (this.order.do === "wait") this.order = await link.later(this.id);
    this.obey();
    return result;
  }
}

/**
 * @param {Mark} mark
 * @returns {Markable}
 */
function watch(mark) {
  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  function marked(...args) {
    return new Call(mark, this, args).run();
  }

  /**
   * @this {unknown}
   * @param {unknown[]} args
   */
  async function markedAsync(...args) {
    return new Call(mark, this, args).runAsync();
  }

  const { fn } = mark;
  const isAsync = types.isAsyncFunction(fn) && !types.isGeneratorFunction(fn);
  return Object.defineProperties(isAsync ? markedAsync : marked, { name: { value: fn.name }, length: { value: fn.length } });
}

module.exports = { watch };

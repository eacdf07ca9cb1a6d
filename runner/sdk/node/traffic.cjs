// Whose request a service got while a marked write was under way. The runner takes
// it for the write's own, and judges it in the write's place. That is wrong when
// other code made it, which only this process can know.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { subscribe } = require("node:diagnostics_channel");
const { Socket } = require("node:net");
const { Worker } = require("node:worker_threads");

/** @typedef {{id: string, parent?: Sender, sent: boolean}} Sender a marked call */

/** @type {AsyncLocalStorage<Sender>} the marked call that the running code is inside */
const enclosing = new AsyncLocalStorage();

let sends = 0;
let isWatching = false;

/** Notes that the running code may have a request made for it. */
function handOff() {
  for (let call = enclosing.getStore(); call; call = call.parent) call.sent = true;
}

function send() {
  sends++;
  handOff();
}

/**
 * @param {any} prototype
 * @param {string} name
 * @param {(self: any) => void} note
 */
function before(prototype, name, note) {
  const method = prototype[name];
  prototype[name] = function (/** @type {unknown[]} */ ...args) {
    note(this);
    return method.apply(this, args);
  };
}

/**
 * Starts to watch for a call. The result reports whether the process has sent
 * something since, and the call had no part in any of it.
 * @param {Sender} call
 */
function watchTraffic(call) {
  if (!isWatching) {
    isWatching = true;
    before(Socket.prototype, "write", (socket) => socket.fd === 1 || socket.fd === 2 || send());
    // fetch writes to a connection in the context of whatever opened or freed it.
    subscribe("undici:request:create", send);
    for (const channel of ["child_process", "worker_threads"]) subscribe(channel, handOff);
    before(Worker.prototype, "postMessage", handOff);
  }
  const earlier = sends;
  return () => sends > earlier && !call.sent;
}

module.exports = { enclosing, watchTraffic };

// What Node loads first in a locating run, by --require in NODE_OPTIONS. It writes the stack to the
// run's journal before each connect, request and start of a child: see stack/journal.h.
'use strict';

const { createHook, executionAsyncResource } = require('async_hooks');
const children = require('child_process');
const { appendFileSync, fstatSync } = require('fs');
const { syncBuiltinESMExports } = require('module');
const { Socket } = require('net');
const { fileURLToPath } = require('url');

const MOST_FRAMES = 60;
const MOST_ORIGINS = 200;
const REQUEST_LENGTH = 100;
const REQUEST = /^(?:GET|POST|DELETE|HEAD|PUT|PATCH|OPTIONS) \S*/;
const FRAME = /^\s+at (?:async )?(?:(.*?) \()?((?:\/|file:).*?):(\d+):\d+\)?$/;

const journal = process.env.REAPCHECK_STACKS;
const origins = new WeakMap(); // by promise, timer, request and so on: where it was made

// The text of the stack is made only if it is read.
function capture() {
    const resource = executionAsyncResource();
    const place = { origin: origins.get(resource), resumed: resource instanceof Promise };
    const limit = Error.stackTraceLimit;
    Reflect.set(Error, 'stackTraceLimit', MOST_FRAMES);
    Error.captureStackTrace(place, capture);
    Reflect.set(Error, 'stackTraceLimit', limit);
    return place;
}

function nameOf(text = '') {
    return text.replace(/^(new |(Object|Function|Timeout|process)\.)| \[as .*/g, '') || '<anonymous>';
}

function framesOf(place) {
    return String(place.stack)
        .split('\n')
        .map((line) => FRAME.exec(line))
        .filter((found) => found && found[2] !== __filename)
        .map(([, name, file, line]) => [line, nameOf(name), file[0] === '/' ? file : fileURLToPath(file)]);
}

// A callback is followed back to where it was set. V8 follows `await` by itself, but may not get as
// far as the program's own code.
function spell(place) {
    const frames = [];
    for (let steps = 0; place && steps < MOST_ORIGINS; place = place.origin, steps++) {
        const found = framesOf(place);
        const own = found.some(([, , file]) => !file.includes('/node_modules/'));
        if (own || frames.length < MOST_FRAMES / 3) frames.push(...found);
        if ((own && place.resumed) || frames.length >= MOST_FRAMES) break;
    }
    return frames.flat().map((field) => field.replace(/\t/g, '?'));
}

function record(kind, key, what, place) {
    try {
        appendFileSync(journal, [kind, process.pid, key(), what, ...spell(place)].join('\t') + '\n');
    } catch {
        // The call is then reported without a line.
    }
}

function recordRequest(socket, text, place) {
    const request = REQUEST.exec(text.slice(0, REQUEST_LENGTH));
    if (!request) return;
    const write = () => record('send', () => fstatSync(socket._handle.fd).ino, request[0], place);
    if (socket.connecting) socket.prependOnceListener('connect', write);
    else write();
}

function wrap(owner, name, around) {
    const real = owner[name];
    owner[name] = function (...args) {
        return around.call(this, () => real.apply(this, args), ...args);
    };
    Object.defineProperties(owner[name], Object.getOwnPropertyDescriptors(real));
}

createHook({ init: (id, type, trigger, resource) => origins.set(resource, capture()) }).enable();

// The socket is made later, so its inode is not known yet.
wrap(Socket.prototype, 'connect', (real, first) => {
    const options = Array.isArray(first) ? first[0] : first;
    const port = Number(options && options.port ? options.port : options);
    if (port) record('connect', () => 0, port, capture());
    return real();
});

wrap(Socket.prototype, 'write', function (real, data) {
    const text = Buffer.isBuffer(data) ? data.latin1Slice(0, Math.min(data.length, REQUEST_LENGTH)) : data;
    if (typeof text === 'string' && REQUEST.test(text))
        recordRequest(this, text, origins.get(this._httpMessage) || capture());
    return real();
});

// A request that waits for a free connection is sent from the end of another one.
wrap(require('http').Agent.prototype, 'addRequest', (real, request) => {
    origins.set(request, capture());
    return real();
});

// The same for fetch and undici. A channel lasts only while something refers to it.
try {
    const { channel } = require('diagnostics_channel');
    exports.channels = [channel('undici:request:create'), channel('undici:client:sendHeaders')];
    exports.channels[0].subscribe(({ request }) => origins.set(request, capture()));
    exports.channels[1].subscribe(({ request, headers, socket }) =>
        recordRequest(socket, String(headers), origins.get(request)),
    );
} catch {
    // This Node has neither.
}

function spawning(real) {
    record('spawn', () => process.pid, '', capture());
    try {
        return real();
    } finally {
        record('spawned', () => process.pid, (this instanceof children.ChildProcess && this.pid) || 0);
    }
}

wrap(children.ChildProcess.prototype, 'spawn', spawning);
for (const name of ['spawnSync', 'execSync', 'execFileSync']) wrap(children, name, spawning);
syncBuiltinESMExports();

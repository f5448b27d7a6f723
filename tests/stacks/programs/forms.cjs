// Leaks a volume in each way in which Node can come to a call.
const { execFileSync, execFile, spawn } = require('child_process');
const { once } = require('events');
const http = require('http');
const net = require('net');
const { promisify } = require('util');

const socketPath = process.env.REAPCHECK_SOCKET;
const headers = { 'Content-Type': 'application/json' };
const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });

function make(name, path = '/volumes/create', body = { Name: name }) {
    return new Promise((resolve) => { // @all
        const options = { socketPath, path, method: 'POST', headers, agent };
        const request = http.request(options, (reply) => reply.resume().on('end', resolve)); // @all
        request.end(JSON.stringify(body));
    });
}

function curl(name) {
    return ['-s', '--unix-socket', socketPath, '--json', `{"Name":"${name}"}`, 'http://d/volumes/create'];
}

class Box {
    async open() {
        await new Promise(setImmediate);
        await make('method'); // @method:Box.open
    }
}

async function raw() {
    const socket = net.connect(socketPath);
    const head = 'POST /volumes/create HTTP/1.1\r\nHost: d\r\nContent-Type: application/json\r\n';
    socket.write(head + 'Content-Length: 14\r\n\r\n{"Name":"raw"}'); // @raw:raw
    await once(socket, 'data');
    socket.destroy();
}

async function main() {
    await null;
    await new Box().open(); // @method:main
    const first = make('first'); // @first:main
    const queued = make('queued'); // @queued:main
    await Promise.all([first, queued]);
    await raw(); // @raw:main
    execFileSync('curl', curl('sync')); // @sync:main
    await promisify(execFile)('curl', curl('exec')); // @exec:main
    await once(spawn('curl', curl('spawned')), 'close'); // @spawned:main
    await promisify(require(process.argv[2]).later)(make, 'callback'); // @callback:main
    agent.destroy();
}

main();

// Holds a connection to a plain port and one to Caido, at a checkpoint.
const { execFileSync } = require('child_process');
const { once } = require('events');
const net = require('net');

function call(path, body) {
    const options = ['-s', '--unix-socket', process.env.REAPCHECK_SOCKET];
    if (body) options.push('--json', JSON.stringify(body));
    return JSON.parse(execFileSync('curl', [...options, `http://d${path}`]).toString() || '{}');
}

async function main() {
    const ExposedPorts = { '80/tcp': {}, '48080/tcp': {} };
    const HostConfig = { PublishAllPorts: true };
    call('/containers/create?name=box', { Image: 'alpine', Cmd: ['sleep', '999'], ExposedPorts, HostConfig });
    execFileSync('curl', ['-sXPOST', '--unix-socket', process.env.REAPCHECK_SOCKET, 'http://d/containers/box/start']);
    const ports = call('/containers/box/json').NetworkSettings.Ports;
    const plain = net.connect(Number(ports['80/tcp'][0].HostPort), '127.0.0.1'); // connect
    await once(plain, 'connect');
    await fetch(`http://127.0.0.1:${ports['48080/tcp'][0].HostPort}/health`); // fetch
    call('/_reapcheck/checkpoint', {});
    process.exit();
}

main();

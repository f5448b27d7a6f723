//! Stands for a crate from a registry.
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

pub const BODY: &str = r#"{"Image":"alpine"}"#;

pub fn create(name: &str) {
    let mut engine = UnixStream::connect(std::env::var("REAPCHECK_SOCKET").unwrap()).unwrap();
    let request = format!(
        "POST /containers/create?name={} HTTP/1.1\r\nHost: docker\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
        name,
        BODY.len(),
        BODY
    );
    engine.write_all(request.as_bytes()).unwrap();
    engine.read_exact(&mut [0; 12]).unwrap();
}

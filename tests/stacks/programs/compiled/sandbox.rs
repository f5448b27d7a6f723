use std::process::Command;

struct Sandbox<T>(T);

impl<T: AsRef<str>> Sandbox<T> {
    fn create(&self) {
        minidock::create(self.0.as_ref()); // @method:sandbox::Sandbox::create @closure @drop
        println!("made");
    }
}

struct Guard(&'static str);

impl Drop for Guard {
    fn drop(&mut self) {
        Sandbox(self.0).create(); // @drop:sandbox::Guard::drop
    }
}

fn main() {
    Sandbox("method").create(); // @method:sandbox::main
    let worker = std::thread::spawn(|| {
        Sandbox("closure").create(); // @closure:sandbox::main::{closure}
    });
    worker.join().unwrap();
    drop(Guard("drop")); // @drop

    let mut curl = Command::new("curl");
    curl.args(["--unix-socket", &std::env::var("REAPCHECK_SOCKET").unwrap()]);
    curl.args(["-H", "Content-Type: application/json", "-d", minidock::BODY]);
    curl.arg("http://docker/containers/create?name=command");
    curl.output().unwrap(); // @command
}

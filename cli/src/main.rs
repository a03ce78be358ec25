//! The `handhold` binary.

fn main() -> std::process::ExitCode {
    handhold::main(handhold::registry())
}

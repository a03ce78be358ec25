//! The whole `handhold` command line, with the `demo` extension in it.

fn main() -> std::process::ExitCode {
    let mut builder = handhold::registry();
    handhold_demo::register(&mut builder);
    handhold::main(builder)
}

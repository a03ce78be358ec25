//! Links the binary at a fixed address where that is known to work.

fn main() {
    // Relocating the tables of ops would take a fifth of a small run.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}

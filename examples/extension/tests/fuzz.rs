//! Fuzzes the extension's ops. The fuzzer is told their names and nothing else.

use handhold_fuzz::{Fuzzer, Target};

fn complaint_about(op: &str, cases: u64) -> Option<String> {
    let mut builder = handhold::registry();
    handhold_demo::register(&mut builder);
    Fuzzer::new(builder).focus_on(&[op]).search(Target::Interpret, 0..cases).map(|failure| failure.complaint)
}

#[test]
fn the_sound_op_holds() {
    assert_eq!(complaint_about("transform.demo.swap_operands", 200), None);
}

#[test]
fn each_faulty_twin_is_found() {
    for twin in ["silently", "as_reader", "renaming", "too_late", "then_fail"] {
        let complaint = complaint_about(&format!("transform.demo.swap_operands_{twin}"), 5000).unwrap_or_default();
        assert!(complaint.contains(twin), "{twin}: {complaint}");
    }
}

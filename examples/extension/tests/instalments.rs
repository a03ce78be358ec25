//! A step on many targets settles its changes as it goes. That must not show, whatever the step gets wrong.

use handhold::interp::{Interpreter, Observer, PlannedStep};
use handhold::ir::{Diagnostic, Watch};
use handhold::{RunOptions, Session, Transcript};

const FUNCTIONS: usize = 4000;

struct Reader {
    accepts: bool,
    offers: usize,
}

impl Observer for Reader {
    fn accept_changes(&mut self, _: &mut Interpreter, _: &PlannedStep, _: &Watch) -> bool {
        self.offers += 1;
        self.accepts
    }
}

fn input(steps: &str) -> String {
    let function = |n| {
        format!(
            "func.func @f{n}(%a: i32, %b: i32) -> i32 {{
              %zero = arith.constant 0 : i32
              %sum = arith.addi %a, %b : i32
              %same = arith.addi %a, %zero : i32
              %product = arith.muli %sum, %same : i32
              return %product : i32
            }}\n"
        )
    };
    format!(
        r#"!op = !transform.any_op
        {}
        module attributes {{transform.with_named_sequence}} {{
          transform.named_sequence @__transform_main(%root: !op) {{
            %f = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
            %sums = transform.structured.match ops{{["arith.addi"]}} in %root : (!op) -> !op
            {steps}
            transform.annotate %sums "seen" : !op
            transform.yield
          }}
        }}"#,
        String::from_iter((0..FUNCTIONS).map(function))
    )
}

/// The payload and the diagnostics, which are checked to be the same with and without instalments.
fn outcome(steps: &str) -> (String, Vec<Diagnostic>) {
    let mut builder = handhold::registry();
    handhold_demo::register(&mut builder);
    let (registry, text) = (builder.build(), input(steps));
    let [in_instalments, at_once] = [true, false].map(|accepts| {
        let (mut session, mut said) = (Session::new(&registry), Transcript::default());
        let module = session.load("input", &text).unwrap();
        let (entry, mut reader) = (session.entry(module, "__transform_main").unwrap(), Reader { accepts, offers: 0 });
        let ran = session.run_entry(entry, module, &RunOptions::default(), &mut said, &mut [&mut reader]);
        assert!(reader.offers > 0, "the step is too small for instalments");
        let printed = if ran.is_ok() { session.print(module) } else { String::new() };
        (printed, [said.diagnostics, ran.err().unwrap_or_default()].concat())
    });
    assert!(in_instalments == at_once, "{steps}");
    at_once
}

fn first_code(steps: &str) -> Option<&'static str> {
    outcome(steps).1[0].code
}

#[test]
fn handles_follow() {
    let (payload, _) = outcome("transform.demo.swap_operands %f : !op");
    assert_eq!(payload.matches("arith.addi %arg1, %arg0 {seen}").count(), FUNCTIONS);
}

#[test]
fn the_first_lost_replacement_is_reported() {
    let (_, said) = outcome("transform.apply_patterns to %f { transform.apply_patterns.canonicalization } : !op");
    let replaced = said[0].notes.iter().find(|note| note.message.contains("replaced op")).unwrap();
    assert_eq!((said[0].code, replaced.loc.line()), (Some("lost-replacement"), 5));
}

#[test]
fn faults_are_found() {
    assert_eq!(first_code("transform.demo.swap_operands_silently %f : !op"), Some("untracked-erase"));
    assert_eq!(first_code("transform.demo.swap_operands_as_reader %f : !op"), Some("undeclared-write"));
    assert_eq!(first_code("transform.demo.swap_operands_renaming %f : !op"), Some("op-name-mismatch"));
    assert_eq!(first_code("transform.demo.swap_operands_too_late %f : !op"), Some("invalid-payload"));
}

#[test]
fn a_failure_is_known_to_follow_changes() {
    let steps = "transform.sequence %f : !op failures(suppress) { ^bb0(%g: !op):
      transform.demo.swap_operands_then_fail %g : !op
    }";
    assert_eq!(first_code(steps), Some("failed-but-modified"));
}

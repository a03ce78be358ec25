//! One input for each structured or loop rewrite, with any number of targets in one function. The tests validate them
//! too.

/// Says how entries are written.
const TABLE: &str = include_str!("rewrites.txt");

pub struct Rewrite {
    pub name: &'static str,
    /// Text that only the rewritten payload has.
    pub sign: &'static str,
    snippet: &'static str,
    steps: &'static str,
}

pub fn all() -> impl Iterator<Item = Rewrite> {
    TABLE.split("\n==\n").skip(1).flat_map(|section| {
        let mut parts = section.split("\n-- ");
        let snippet = parts.next().unwrap_or_default();
        parts.filter_map(move |entry| {
            let (head, steps) = entry.split_once('\n')?;
            head.split_once(": ").map(|(name, sign)| Rewrite { name, sign, snippet, steps })
        })
    })
}

/// The snippet with `number` on each of its own names, and reading the `%out` of the one before it.
fn instance(snippet: &str, number: usize) -> String {
    let mut pieces = snippet.split('%');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        match piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len())) {
            ("in", rest) => text + &format!("%out_{}{rest}", number - 1),
            (name, rest) if name.starts_with(char::is_lowercase) => text + &format!("%{name}_{number}{rest}"),
            _ => text + "%" + piece,
        }
    }) + "\n"
}

impl Rewrite {
    pub fn payload(&self, targets: usize) -> String {
        let body: String = (1..=targets).map(|number| instance(self.snippet, number)).collect();
        let indices: String =
            [0, 1, 2, 3, 4, 8].map(|number| format!("%C{number} = arith.constant {number} : index\n")).concat();
        format!(
            "!t = tensor<8x8xf32>
            #id = affine_map<(i, j) -> (i, j)>
            func.func @f(%out_0: !t, %A: !t, %M: memref<8x8xf32>, %N: memref<8x8xf32>) -> !t {{
              %ZERO = arith.constant 0.0 : f32
              {indices}{body}
              return %out_{targets} : !t
            }}\n"
        )
    }

    pub fn script(&self) -> String {
        let (targets, steps) = match self.steps.strip_prefix("each ") {
            Some(steps) => ("%all", format!("transform.foreach %all : !op {{ ^bb0(%t: !op): {steps} }}")),
            None => ("%t", self.steps.to_owned()),
        };
        format!(
            r#"!op = !transform.any_op
            !for = !transform.op<"scf.for">
            module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
                %f = transform.structured.match ops{{["func.func"]}} in %root : (!op) -> !op
                {targets} = transform.structured.match attributes {{T}} in %f : (!op) -> !op
                {steps}
                transform.yield
              }}
            }}"#
        )
    }
}

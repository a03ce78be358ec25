//! Small valid payloads, by family.

use crate::choices::Choices;

const FLOAT_OPS: [&str; 4] = ["arith.addf", "arith.mulf", "arith.subf", "arith.maximumf"];

/// One function of structured ops, and mostly one of loops or scalars.
pub(crate) fn generate(choices: &mut Choices) -> String {
    let structured =
        choices.one_of([dense_layer, dense_layer, elementwise_chain, reduction, relayout, buffer_matmul, convolution]);
    let other = choices.one_of([loop_nest, loop_nest, carried_tensor, affine_nest, scalars]);
    structured(choices) + &other(choices)
}

fn sizes<const N: usize>(choices: &mut Choices) -> [usize; N] {
    [(); N].map(|()| choices.one_of([4, 2, 3, 6, 1, 8]))
}

fn generic(choices: &mut Choices, result: &str, input: &str, output: &str, ty: &str) -> String {
    let op = choices.one_of(FLOAT_OPS);
    format!(
        r#"  {result} = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}}
      ins({input} : {ty}) outs({output} : {ty}) {{
  ^bb0(%in: f32, %out: f32):
    %value = {op} %in, %k : f32
    linalg.yield %value : f32
  }} -> {ty}
"#
    )
}

fn dense_layer(choices: &mut Choices) -> String {
    let ([m, n, k], is_dynamic) = (sizes(choices), choices.chance(25));
    let m = if is_dynamic { "?".to_owned() } else { m.to_string() };
    let (x, w, out) = (format!("tensor<{m}x{k}xf32>"), format!("tensor<{k}x{n}xf32>"), format!("tensor<{m}x{n}xf32>"));
    let (rows, size) = if is_dynamic {
        (format!("  %c0 = arith.constant 0 : index\n  %rows = tensor.dim %x, %c0 : {x}\n"), "%rows")
    } else {
        Default::default()
    };
    format!(
        "func.func @layer(%x: {x}, %w: {w}, %k: f32) -> {out} {{
{rows}  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty({size}) : {out}
  %cleared = linalg.fill ins(%zero : f32) outs(%empty : {out}) -> {out}
  %product = linalg.matmul ins(%x, %w : {x}, {w}) outs(%cleared : {out}) -> {out}
{}  return %active : {out}
}}
",
        generic(choices, "%active", "%product", "%empty", &out)
    )
}

fn elementwise_chain(choices: &mut Choices) -> String {
    let ([m, n], op) = (sizes(choices), choices.one_of(["add", "mul", "sub", "max"]));
    let ty = format!("tensor<{m}x{n}xf32>");
    format!(
        "func.func @chain(%x: {ty}, %y: {ty}, %k: f32) -> ({ty}, {ty}) {{
  %empty = tensor.empty() : {ty}
  %first = linalg.{op} ins(%x, %y : {ty}, {ty}) outs(%empty : {ty}) -> {ty}
{}{}  return %first, %third : {ty}, {ty}
}}
",
        generic(choices, "%second", "%first", "%empty", &ty),
        generic(choices, "%third", "%second", "%y", &ty)
    )
}

fn reduction(choices: &mut Choices) -> String {
    let ([m, n], op) = (sizes(choices), choices.one_of(["arith.addf", "arith.maximumf"]));
    let (input, output) = (format!("tensor<{m}x{n}xf32>"), format!("tensor<{m}xf32>"));
    format!(
        r#"func.func @rows(%x: {input}, %start: {output}) -> {output} {{
  %reduced = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]}}
      ins(%x : {input}) outs(%start : {output}) {{
  ^bb0(%in: f32, %so_far: f32):
    %next = {op} %in, %so_far : f32
    linalg.yield %next : f32
  }} -> {output}
  return %reduced : {output}
}}
"#
    )
}

fn relayout(choices: &mut Choices) -> String {
    let [m, n] = sizes(choices);
    let (rows, columns) = (2 * m, 2 * n);
    let (small, padded) = (format!("tensor<{}x{columns}xf32>", rows - 1), format!("tensor<{rows}x{columns}xf32>"));
    let (turned, packed) = (format!("tensor<{columns}x{rows}xf32>"), format!("tensor<{n}x{m}x2x2xf32>"));
    format!(
        "func.func @relayout(%x: {small}, %k: f32) -> {turned} {{
  %padded = tensor.pad %x low[0, 0] high[1, 0] {{
  ^bb0(%i: index, %j: index):
    tensor.yield %k : f32
  }} : {small} to {padded}
  %room = tensor.empty() : {turned}
  %turned = linalg.transpose ins(%padded : {padded}) outs(%room : {turned}) permutation = [1, 0]
  %tiles = tensor.empty() : {packed}
  %packed = linalg.pack %turned inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %tiles : {turned} -> {packed}
  %flat = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [2, 2] into %room : {packed} -> {turned}
  return %flat : {turned}
}}
"
    )
}

fn buffer_matmul(choices: &mut Choices) -> String {
    let [m, n, k] = sizes(choices);
    let (x, w, out) = (format!("memref<{m}x{k}xf32>"), format!("memref<{k}x{n}xf32>"), format!("memref<{m}x{n}xf32>"));
    format!(
        "func.func @in_place(%x: {x}, %w: {w}, %out: {out}, %k: f32) {{
  linalg.fill ins(%k : f32) outs(%out : {out})
  linalg.matmul ins(%x, %w : {x}, {w}) outs(%out : {out})
  return
}}
"
    )
}

fn convolution(choices: &mut Choices) -> String {
    let ([height, width], [window]) = (sizes(choices), [choices.one_of([1, 2])]);
    let image = format!("tensor<1x{}x{}x2xf32>", height + window - 1, width + window - 1);
    let (filter, out) = (format!("tensor<{window}x{window}x2x2xf32>"), format!("tensor<1x{height}x{width}x2xf32>"));
    format!(
        "func.func @convolve(%image: {image}, %filter: {filter}, %start: {out}) -> {out} {{
  %result = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : {image}, {filter}) outs(%start : {out}) -> {out}
  return %result : {out}
}}
"
    )
}

fn loop_nest(choices: &mut Choices) -> String {
    let ([m, n], step, op) = (sizes(choices), choices.one_of([1, 2]), choices.one_of(FLOAT_OPS));
    let buffer = format!("memref<{m}x{n}xf32>");
    format!(
        "func.func @nest(%in: {buffer}, %out: {buffer}, %k: f32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %step = arith.constant {step} : index
  %rows = arith.constant {m} : index
  %columns = arith.constant {n} : index
  scf.for %i = %c0 to %rows step %c1 {{
    scf.for %j = %c0 to %columns step %step {{
      %same = arith.addi %j, %c0 : index
      %square = arith.mulf %k, %k : f32
      %old = memref.load %in[%i, %same] : {buffer}
      %new = {op} %old, %square : f32
      memref.store %new, %out[%i, %j] : {buffer}
    }}
  }}
  return
}}
"
    )
}

fn carried_tensor(choices: &mut Choices) -> String {
    let [trips] = sizes(choices);
    format!(
        "func.func @carry(%start: tensor<8xf32>) -> tensor<8xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant {trips} : index
  %end = scf.for %i = %c0 to %trips step %c1 iter_args(%whole = %start) -> tensor<8xf32> {{
    %part = tensor.extract_slice %whole[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
    %twice = arith.addf %part, %part : tensor<4xf32>
    %next = tensor.insert_slice %twice into %whole[2] [4] [1] : tensor<4xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }}
  return %end : tensor<8xf32>
}}
"
    )
}

fn affine_nest(choices: &mut Choices) -> String {
    let [m, n] = sizes(choices);
    format!(
        "func.func @sums(%in: memref<{m}x{n}xf32>, %out: memref<{m}xf32>, %k: f32) {{
  affine.for %i = 0 to {m} {{
    %sum = affine.for %j = 0 to {n} iter_args(%so_far = %k) -> f32 {{
      %element = affine.load %in[%i, %j] : memref<{m}x{n}xf32>
      %next = arith.addf %so_far, %element : f32
      affine.yield %next : f32
    }}
    affine.store %sum, %out[%i] : memref<{m}xf32>
  }}
  return
}}
"
    )
}

fn scalars(choices: &mut Choices) -> String {
    let ([left, right], op) =
        ([(); 2].map(|()| choices.one_of([0, 1, 7])), choices.one_of(["muli", "addi", "subi", "xori"]));
    format!(
        "func.func @scalars(%a: i32, %b: i32) -> i32 {{
  %left = arith.constant {left} : i32
  %right = arith.constant {right} : i32
  %known = arith.addi %left, %right : i32
  %dead = arith.muli %a, %b : i32
  %first = arith.addi %a, %left : i32
  %second = arith.addi %a, %left : i32
  %is_less = arith.cmpi slt, %first, %b : i32
  %chosen = scf.if %is_less -> i32 {{
    %mixed = arith.{op} %second, %known : i32
    scf.yield %mixed : i32
  }} else {{
    scf.yield %first : i32
  }}
  return %chosen : i32
}}
"
    )
}

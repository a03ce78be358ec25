//! Small valid payloads, by family.

use crate::choices::Choices;

const FLOAT_OPS: [&str; 4] = ["arith.addf", "arith.mulf", "arith.subf", "arith.maximumf"];

/// One function of structured ops, and one of loops, scalars or vectors.
pub(crate) fn generate(choices: &mut Choices) -> String {
    let structured = choices.one_of([
        dense_layer,
        dense_layer,
        elementwise_chain,
        reduction,
        relayout,
        buffer_matmul,
        convolution,
        padded_loop,
        temporary,
    ]);
    let other = choices.one_of([
        loop_nest,
        loop_nest,
        carried_tensor,
        affine_nest,
        scalars,
        vector_product,
        vector_moves,
        sibling_loops,
        branches,
    ]);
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
    let ([height, width], window) = (sizes(choices), choices.one_of([1, 2]));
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

fn padded_loop(choices: &mut Choices) -> String {
    let [rows, columns] = sizes(choices);
    let ty = format!("tensor<{rows}x{columns}xf32>");
    format!(
        "func.func @padded(%x: {ty}, %start: tensor<4x{columns}xf32>, %k: f32) -> tensor<4x{columns}xf32> {{
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %rows = arith.constant {rows} : index
  %end = scf.for %i = %c0 to %rows step %c4 iter_args(%sum = %start) -> tensor<4x{columns}xf32> {{
    %size = affine.min affine_map<(i) -> ({rows} - i, 4)>(%i)
    %part = tensor.extract_slice %x[%i, 0] [%size, {columns}] [1, 1] : {ty} to tensor<?x{columns}xf32>
    %rest = affine.apply affine_map<(size) -> (4 - size)>(%size)
    %whole = tensor.pad %part low[0, 0] high[%rest, 0] {{
    ^bb0(%a: index, %b: index):
      tensor.yield %k : f32
    }} : tensor<?x{columns}xf32> to tensor<4x{columns}xf32>
    %next = linalg.add ins(%whole, %sum : tensor<4x{columns}xf32>, tensor<4x{columns}xf32>) outs(%sum : tensor<4x{columns}xf32>) -> tensor<4x{columns}xf32>
    scf.yield %next : tensor<4x{columns}xf32>
  }}
  return %end : tensor<4x{columns}xf32>
}}
"
    )
}

fn temporary(choices: &mut Choices) -> String {
    let ([rows, columns], allocate) = (sizes(choices), choices.one_of(["alloc", "alloca"]));
    let (whole, row) = (format!("memref<{rows}x{columns}xf32>"), format!("memref<{columns}xf32>"));
    let view = format!("memref<{columns}xf32, strided<[1], offset: ?>>");
    let free = if allocate == "alloc" { format!("  memref.dealloc %room : {row}\n") } else { String::new() };
    format!(
        "func.func @by_rows(%x: {whole}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = arith.constant {rows} : index
  %room = memref.{allocate}() : {row}
  scf.for %i = %c0 to %rows step %c1 {{
    %row = memref.subview %x[%i, 0] [1, {columns}] [1, 1] : {whole} to {view}
    memref.copy %row, %room : {view} to {row}
    linalg.mul ins(%room, %room : {row}, {row}) outs(%row : {view})
  }}
{free}  return
}}
"
    )
}

fn vector_product(choices: &mut Choices) -> String {
    let ([m, k], n) = (sizes(choices), choices.one_of([2, 1, 3]));
    let (a, b, c) = (format!("{m}x{k}xf32"), format!("{k}x{n}xf32"), format!("{m}x{n}xf32"));
    format!(
        r#"func.func @product(%a: memref<{a}>, %b: memref<{b}>, %c: memref<{c}>, %k: f32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c2 step %c1 {{
    %left = vector.transfer_read %a[%i, %c0], %k : memref<{a}>, vector<{a}>
    %right = vector.transfer_read %b[%c0, %c0], %k {{in_bounds = [true, true]}} : memref<{b}>, vector<{b}>
    %old = vector.transfer_read %c[%c0, %c0], %k : memref<{c}>, vector<{c}>
    %new = vector.contract {{indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
        iterator_types = ["parallel", "parallel", "reduction"]}} %left, %right, %old : vector<{a}>, vector<{b}> into vector<{c}>
    vector.transfer_write %new, %c[%c0, %c0] : vector<{c}>, memref<{c}>
  }}
  return
}}
"#
    )
}

fn vector_moves(choices: &mut Choices) -> String {
    let ([m, n], kind) = (sizes(choices), choices.one_of(["add", "maximumf"]));
    let (wide, tall, row) = (format!("{m}x{n}xf32"), format!("{n}x{m}xf32"), format!("vector<{m}xf32>"));
    format!(
        "func.func @moves(%x: tensor<{wide}>, %out: tensor<{tall}>, %k: f32) -> (tensor<{tall}>, {row}, vector<{flat}xf32>) {{
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %mask = vector.create_mask %c2, %c2 : vector<{m}x{n}xi1>
  %read = vector.mask %mask {{ vector.transfer_read %x[%c0, %c0], %k : tensor<{wide}>, vector<{wide}> }} : vector<{m}x{n}xi1> -> vector<{wide}>
  %start = vector.broadcast %k : f32 to {row}
  %reduced = vector.multi_reduction <{kind}>, %read, %start [1] : vector<{wide}> to {row}
  %spread = vector.broadcast %reduced : {row} to vector<{tall}>
  %turned = vector.transpose %read, [1, 0] : vector<{wide}> to vector<{tall}>
  %sum = arith.addf %spread, %turned : vector<{tall}>
  %flat = vector.shape_cast %sum : vector<{tall}> to vector<{flat}xf32>
  %first = vector.extract %sum[0] : {row} from vector<{tall}>
  %written = vector.transfer_write %sum, %out[%c0, %c0] : vector<{tall}>, tensor<{tall}>
  return %written, %first, %flat : tensor<{tall}>, {row}, vector<{flat}xf32>
}}
",
        flat = m * n
    )
}

fn sibling_loops(choices: &mut Choices) -> String {
    let [size] = sizes(choices);
    let ty = format!("tensor<{size}xf32>");
    let each = |result: &str, input: &str, op: &str| {
        format!(
            "  {result} = scf.forall (%i) in ({size}) shared_outs(%shared = %x) -> {ty} {{
    %one = tensor.extract_slice {input}[%i] [1] [1] : {ty} to tensor<1xf32>
    %new = {op} %one, %one : tensor<1xf32>
    scf.forall.in_parallel {{
      tensor.parallel_insert_slice %new into %shared[%i] [1] [1] : tensor<1xf32> into {ty}
    }}
  }}
"
        )
    };
    let (first, second) = (each("%a", "%x", "arith.addf"), each("%b", choices.one_of(["%x", "%a"]), "arith.mulf"));
    format!("func.func @siblings(%x: {ty}) -> ({ty}, {ty}) {{\n{first}{second}  return %a, %b : {ty}, {ty}\n}}\n")
}

fn branches(choices: &mut Choices) -> String {
    let [trips] = sizes(choices);
    format!(
        "func.func @branches(%a: i32, %x: tensor<2xi32>) -> (i32, tensor<2xi32>) {{
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = arith.constant {trips} : i32
  cf.br ^head(%zero, %a, %x : i32, i32, tensor<2xi32>)
^head(%i: i32, %sum: i32, %held: tensor<2xi32>):
  %goes_on = arith.cmpi slt, %i, %trips : i32
  cf.cond_br %goes_on, ^body, ^end
^body:
  %next = arith.addi %i, %one : i32
  %old = tensor.extract %x[%c0] : tensor<2xi32>
  %more = arith.addi %sum, %old : i32
  %stored = tensor.insert %more into %held[%c0] : tensor<2xi32>
  cf.br ^head(%next, %more, %stored : i32, i32, tensor<2xi32>)
^end:
  return %sum, %held : i32, tensor<2xi32>
}}
"
    )
}

//! Reassociations: for each dimension of a collapsed shape, the run of expanded dimensions that it stands for.

use handhold_ir::attributes::codec::I64List;
use handhold_ir::types::dynamic_mul;
use handhold_ir::{Attr, DYNAMIC, Ir, OpId, Result, codecs, require};

codecs! {
    Reassociation("array of 64-bit integer array attributes"): Vec<Vec<usize>>, &'a [Vec<usize>] =
        |attr| {
            let group = |&group| I64List::decode(group)?.into_iter().map(|dim| dim.try_into().ok()).collect();
            attr.as_array()?.iter().map(group).collect()
        },
        |groups| Attr::array(groups.iter().map(|group| Attr::array(group.iter().map(|&dim| Attr::i64(dim as i64)))));
}

/// The shape that valid `groups` collapse `expanded` to.
pub fn collapse_shape(expanded: &[i64], groups: &[Vec<usize>]) -> Vec<i64> {
    let size = |group: &Vec<usize>| match group.iter().any(|&dim| expanded[dim] == DYNAMIC) {
        true => DYNAMIC,
        false => group.iter().fold(1, |size, &dim| dynamic_mul(size, expanded[dim])),
    };
    groups.iter().map(size).collect()
}

/// Checks that `groups` collapse the shape `expanded` to `collapsed`.
pub(crate) fn verify_reshape(ir: &Ir, op: OpId, expanded: &[i64], collapsed: &[i64], groups: &[Vec<usize>]) -> Result {
    let (high, low) = (expanded.len(), collapsed.len());
    require!(high >= low, ir, op, "expected the expanded type to have a rank ({high}) of at least {low}");
    require!(groups.len() == low, ir, op, "expected collapsed rank ({low}) to equal the number of reassociation maps");
    if groups.is_empty() {
        require!(expanded.iter().all(|&size| size == 1), ir, op, "can only reshape unit dimensions to or from rank 0");
        return Ok(());
    }
    let is_valid = groups.iter().all(|group| !group.is_empty()) && groups.iter().flatten().copied().eq(0..high);
    require!(is_valid, ir, op, "expected reassociation indices to be contiguous and to cover all {high} dimensions");
    for (dim, (expected, &found)) in collapse_shape(expanded, groups).into_iter().zip(collapsed).enumerate() {
        let is_dynamic = expected == DYNAMIC;
        require!(!is_dynamic || found == DYNAMIC, ir, op, "expected dimension {dim} of collapsed type to be dynamic");
        require!(
            found == expected,
            ir,
            op,
            "expected dimension {dim} of collapsed type to be static value of {expected}"
        );
    }
    Ok(())
}

/// The one reassociation that does what collapsing by `fine` and then by `coarse` does.
pub fn compose_reassociations(fine: &[Vec<usize>], coarse: &[Vec<usize>]) -> Vec<Vec<usize>> {
    coarse.iter().map(|group| group.iter().flat_map(|&middle| fine[middle].iter().copied()).collect()).collect()
}

/// The groups that collapse `expanded` to `collapsed`, of lower rank, if the shapes leave no doubt. A unit dimension
/// joins the group that follows it.
pub fn find_reassociation(expanded: &[i64], collapsed: &[i64]) -> Option<Vec<Vec<usize>>> {
    if expanded.len() <= collapsed.len() {
        return None;
    }
    if collapsed.is_empty() {
        return expanded.iter().all(|&size| size == 1 || size == DYNAMIC).then(Vec::new);
    }
    let lengths = group_lengths(expanded, collapsed)?;
    let reversed = |shape: &[i64]| shape.iter().rev().copied().collect::<Vec<_>>();
    let mut from_the_back = group_lengths(&reversed(expanded), &reversed(collapsed))?;
    from_the_back.reverse();
    let (mut start, mut other_start) = (0, 0);
    let mut groups = Vec::new();
    for (length, other_length) in lengths.into_iter().zip(from_the_back) {
        if expanded[start.min(other_start)..start.max(other_start)].iter().any(|&size| size != 1) {
            return None;
        }
        groups.push((start..start + length).collect());
        (start, other_start) = (start + length, other_start + other_length);
    }
    Some(groups)
}

/// Reading from the front, gives each group the fewest dimensions with which the rest still fits.
fn group_lengths(expanded: &[i64], collapsed: &[i64]) -> Option<Vec<usize>> {
    let fits = |run: &[i64], size: i64| collapse_shape(run, &[(0..run.len()).collect()]) == [size];
    // `rest[group][start]` is where that group ends, if the groups from it on can cover the dimensions from `start` on.
    let mut rest = vec![vec![None; expanded.len() + 1]; collapsed.len() + 1];
    rest[collapsed.len()][expanded.len()] = Some(expanded.len());
    for (group, &size) in collapsed.iter().enumerate().rev() {
        for start in 0..expanded.len() {
            rest[group][start] = (start + 1..=expanded.len())
                .find(|&end| rest[group + 1][end].is_some() && fits(&expanded[start..end], size));
        }
    }
    let mut start = 0;
    let lengths = rest[..collapsed.len()].iter().map(|ends| {
        let end = ends[start]?;
        Some(end - std::mem::replace(&mut start, end))
    });
    lengths.collect()
}

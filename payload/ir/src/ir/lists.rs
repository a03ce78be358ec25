//! Many short lists in one array, so that an op's operands, results and regions need no allocations of their own.

use std::ops::Range;

/// A list in one of an [`Ir`](super::Ir)'s pools.
#[derive(Clone, Copy, Default, Debug)]
pub struct List {
    pub(super) start: u32,
    pub(super) len: u32,
}

/// Lists up to this long get no spare room. Longer ones get a power of two, so that appending stays cheap.
const LONGEST_EXACT: usize = 8;

impl List {
    pub(super) fn len(self) -> usize {
        self.len as usize
    }

    /// Where its items are in the pool.
    pub(super) fn positions(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len()
    }
}

fn room_for(len: usize) -> usize {
    if len <= LONGEST_EXACT { len } else { len.next_power_of_two() }
}

fn size_class(len: usize) -> usize {
    if len <= LONGEST_EXACT { len } else { LONGEST_EXACT + room_for(len).ilog2() as usize }
}

pub(super) struct Pool<T> {
    items: Vec<T>,
    /// The starts of the freed lists of each size class.
    freed: [Vec<u32>; LONGEST_EXACT + 33],
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { items: Vec::new(), freed: std::array::from_fn(|_| Vec::new()) }
    }
}

impl<T: Copy + Default> Pool<T> {
    pub(super) fn reserve(&mut self, items: usize) {
        self.items.reserve(items);
    }

    /// One more than the greatest position that a list can have.
    pub(super) fn extent(&self) -> usize {
        self.items.len()
    }

    /// A list of `len` items, for the caller to fill in.
    pub(super) fn allocate(&mut self, len: usize) -> List {
        if len == 0 {
            return List::default();
        }
        let start = self.freed[size_class(len)].pop().unwrap_or_else(|| {
            let start = self.items.len();
            self.items.resize(start + room_for(len), T::default());
            start as u32
        });
        List { start, len: len as u32 }
    }

    pub(super) fn store(&mut self, items: &[T]) -> List {
        let list = self.allocate(items.len());
        self[list].iter_mut().zip(items).for_each(|(place, &item)| *place = item);
        list
    }

    pub(super) fn free(&mut self, list: List) {
        if list.len > 0 {
            self.freed[size_class(list.len())].push(list.start);
        }
    }

    pub(super) fn insert(&mut self, list: &mut List, index: usize, item: T) {
        self.resize(list, list.len() + 1);
        let tail = &mut self[*list][index..];
        tail.rotate_right(1);
        tail[0] = item;
    }

    pub(super) fn remove(&mut self, list: &mut List, index: usize) -> T {
        let item = self[*list][index];
        self[*list][index..].rotate_left(1);
        self.resize(list, list.len() - 1);
        item
    }

    fn resize(&mut self, list: &mut List, len: usize) {
        if size_class(len) == size_class(list.len()) {
            list.len = len as u32;
            return;
        }
        let old = std::mem::replace(list, self.allocate(len));
        self.items.copy_within(List { len: old.len.min(list.len), ..old }.positions(), list.start as usize);
        self.free(old);
    }
}

impl<T> std::ops::Index<List> for Pool<T> {
    type Output = [T];

    fn index(&self, list: List) -> &[T] {
        &self.items[list.positions()]
    }
}

impl<T> std::ops::IndexMut<List> for Pool<T> {
    fn index_mut(&mut self, list: List) -> &mut [T] {
        &mut self.items[list.positions()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_keep_their_items_as_they_grow_and_shrink_side_by_side() {
        let mut pool = Pool::default();
        let mut lists = [(List::default(), Vec::new()), (List::default(), Vec::new())];
        for item in 0..80 {
            let (list, model) = &mut lists[item % 2];
            pool.insert(list, model.len() / 2, item);
            model.insert(model.len() / 2, item);
        }
        for turn in 0..80 {
            let (list, model) = &mut lists[turn % 2];
            assert_eq!(pool[*list], model[..]);
            assert_eq!(pool.remove(list, model.len() / 3), model.remove(model.len() / 3));
        }
        let extent = pool.extent();
        pool.store(&[1; 40]);
        assert_eq!(pool.extent(), extent, "freed room is used again");
    }
}

//! One memory budget for an isolate's guests, imports and response bodies.
//!
//! Waiters poll on their own timers. They belong to different requests and objects, and on
//! Workers one of those must not wake another.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use edge_model::Millis;
use edge_model::limits::MIB;
use edge_ports::Clock;

/// Of an isolate's 128 MB. The rest is for the Worker itself and its caches.
pub const TOTAL: usize = 100 * MIB;
/// A lease up to this size is small. Larger ones leave this much free, so small runs still start.
const SMALL: usize = 8 * MIB;
const PATIENCE: Millis = 60_000;
/// A request whose client left is never dropped, so its lease has to lapse.
const LAPSE: Millis = 5 * 60_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the installation's memory is taken up by other work; try again shortly")]
pub struct Busy;

struct Holding {
    bytes: usize,
    /// From this time on, the holding may be taken back.
    safe_until: Millis,
    /// Frees the memory that the holding stands for.
    evict: Option<Box<dyn FnOnce()>>,
}

pub struct Budget {
    clock: Rc<dyn Clock>,
    next: Cell<u64>,
    holdings: RefCell<BTreeMap<u64, Holding>>,
    fit_cache: fn(usize) -> usize,
}

impl Budget {
    pub fn new(clock: Rc<dyn Clock>) -> Rc<Self> {
        Self::with_cache(clock, |_| 0)
    }

    /// A cache lives in what is free. `fit_cache` shrinks it to that, and returns its size.
    pub fn with_cache(clock: Rc<dyn Clock>, fit_cache: fn(usize) -> usize) -> Rc<Self> {
        Rc::new(Self { clock, next: Cell::new(0), holdings: RefCell::default(), fit_cache })
    }

    fn fit_cache(&self) -> usize {
        (self.fit_cache)(TOTAL.saturating_sub(self.used()))
    }

    pub fn used(&self) -> usize {
        self.holdings.borrow().values().map(|holding| holding.bytes).sum()
    }

    /// Waits for room, taking it from idle guests if need be.
    pub async fn reserve(self: &Rc<Self>, bytes: usize) -> Result<Lease, Busy> {
        self.reserve_for(bytes, || ()).await.map(|(lease, ())| lease)
    }

    /// The same, for something that `take` may find in the cache before that gives way to the lease.
    pub async fn reserve_for<T>(
        self: &Rc<Self>,
        bytes: usize,
        take: impl FnOnce() -> T,
    ) -> Result<(Lease, T), Busy> {
        let id = self.next.replace(self.next.get() + 1);
        self.wait_for_room(id, bytes).await?;
        let (lease, taken) = (Lease { budget: self.clone(), id }, take());
        lease.hold(bytes, LAPSE, None);
        Ok((lease, taken))
    }

    async fn wait_for_room(&self, id: u64, bytes: usize) -> Result<(), Busy> {
        if bytes > TOTAL {
            return Err(Busy);
        }
        let mut waited = 0;
        while !self.make_room(id, bytes) {
            if waited >= PATIENCE {
                return Err(Busy);
            }
            let pause = (waited / 4).clamp(2, 100);
            self.clock.sleep(pause).await;
            waited += pause;
        }
        Ok(())
    }

    fn used_by_others(&self, id: u64) -> usize {
        let holdings = self.holdings.borrow();
        holdings.iter().filter(|(other, _)| **other != id).map(|(_, held)| held.bytes).sum()
    }

    fn fits(&self, id: u64, bytes: usize) -> bool {
        let others = self.used_by_others(id);
        let ceiling = if bytes <= SMALL || others == 0 { TOTAL } else { TOTAL - SMALL };
        others.saturating_add(bytes) <= ceiling
    }

    fn make_room(&self, id: u64, bytes: usize) -> bool {
        while !self.fits(id, bytes) {
            let Some(holding) = self.take_idlest(id) else { return false };
            if let Some(evict) = holding.evict {
                evict();
            }
        }
        true
    }

    fn take_idlest(&self, except: u64) -> Option<Holding> {
        let now = self.clock.now();
        let mut holdings = self.holdings.borrow_mut();
        let idle = holdings.iter().filter(|(id, held)| **id != except && held.safe_until <= now);
        let id = *idle.min_by_key(|(_, held)| held.safe_until)?.0;
        holdings.remove(&id)
    }
}

/// A share of the budget, given back on drop.
pub struct Lease {
    budget: Rc<Budget>,
    id: u64,
}

impl Lease {
    pub async fn resize(&mut self, bytes: usize) -> Result<(), Busy> {
        self.budget.wait_for_room(self.id, bytes).await?;
        self.hold(bytes, LAPSE, None);
        Ok(())
    }

    /// The size that this lease could reach right now with the cache gone, and no waiting or evicting.
    pub fn ceiling(&self) -> usize {
        self.ceiling_beside(0)
    }

    /// The same, with the cache left as it is.
    pub fn ceiling_beside_cache(&self) -> usize {
        self.ceiling_beside(self.budget.fit_cache())
    }

    fn ceiling_beside(&self, cached: usize) -> usize {
        let free = TOTAL.saturating_sub(self.budget.used_by_others(self.id) + cached);
        let held = self.budget.holdings.borrow().get(&self.id).map_or(0, |held| held.bytes);
        free.saturating_sub(SMALL).max(free.min(SMALL)).max(held)
    }

    /// Records the size of a guest that now waits. After `grace`, a waiter may call `evict`.
    pub fn idle(&self, bytes: usize, grace: Millis, evict: impl FnOnce() + 'static) {
        self.hold(bytes, grace, Some(Box::new(evict)));
    }

    fn hold(&self, bytes: usize, grace: Millis, evict: Option<Box<dyn FnOnce()>>) {
        let holding = Holding { bytes, safe_until: self.budget.clock.now() + grace, evict };
        let _replaced = self.budget.holdings.borrow_mut().insert(self.id, holding);
        self.budget.fit_cache();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _released = self.budget.holdings.borrow_mut().remove(&self.id);
        self.budget.fit_cache();
    }
}

#[cfg(test)]
mod tests {
    use edge_testing::World;

    use super::{Budget, Busy, Cell, LAPSE, Lease, MIB, PATIENCE, Rc, SMALL, TOTAL};

    fn reserve(world: &World, budget: &Rc<Budget>, bytes: usize) -> Result<Lease, Busy> {
        let budget = budget.clone();
        world.run(async move { budget.reserve(bytes).await }).unwrap()
    }

    #[test]
    fn a_second_large_lease_waits_while_small_ones_pass() {
        let world = World::starting_at(0);
        let budget = Budget::new(world.clock());
        let first = reserve(&world, &budget, 64 * MIB).unwrap();
        assert_eq!(first.ceiling(), TOTAL - SMALL);
        assert_eq!(reserve(&world, &budget, 30 * MIB).err(), Some(Busy));
        assert!(world.clock().now() >= PATIENCE);
        assert!(reserve(&world, &budget, 4 * MIB).is_ok());
        drop(first);
        assert!(reserve(&world, &budget, 64 * MIB).is_ok());
        assert_eq!(budget.used(), 0);
    }

    #[test]
    fn an_idle_guest_is_evicted_only_after_its_grace() {
        let world = World::starting_at(0);
        let budget = Budget::new(world.clock());
        let guest = reserve(&world, &budget, 4 * MIB).unwrap();
        let evicted = Rc::new(Cell::new(false));
        let flag = evicted.clone();
        guest.idle(64 * MIB, 500, move || flag.set(true));
        let _second = reserve(&world, &budget, 64 * MIB).unwrap();
        assert!(evicted.get());
        assert!((500..700).contains(&world.clock().now()));
        assert_eq!(budget.used(), 64 * MIB);
    }

    #[test]
    fn a_cache_gives_way_to_leases_and_is_never_promised_to_a_guest() {
        thread_local!(static CACHED: Cell<usize> = const { Cell::new(80 * MIB) });
        let world = World::starting_at(0);
        let budget = Budget::with_cache(world.clock(), |free| {
            CACHED.set(CACHED.get().min(free));
            CACHED.get()
        });
        let small = reserve(&world, &budget, 4 * MIB).unwrap();
        assert_eq!(small.ceiling_beside_cache(), TOTAL - 80 * MIB - SMALL);
        assert_eq!(small.ceiling(), TOTAL - SMALL);
        let large = reserve(&world, &budget, 64 * MIB).unwrap();
        assert_eq!((CACHED.get(), large.ceiling_beside_cache()), (TOTAL - 68 * MIB, 64 * MIB));
    }

    #[test]
    fn what_a_lease_is_for_is_taken_before_the_cache_gives_way() {
        thread_local!(static ROOM: Cell<usize> = const { Cell::new(TOTAL) });
        let world = World::starting_at(0);
        let budget = Budget::with_cache(world.clock(), |free| {
            ROOM.set(free);
            0
        });
        let reserved = world.run(async move { budget.reserve_for(SMALL, || ROOM.get()).await });
        let (_lease, room) = reserved.unwrap().unwrap();
        assert_eq!((room, ROOM.get()), (TOTAL, TOTAL - SMALL));
    }

    #[test]
    fn a_lease_that_was_never_dropped_lapses() {
        let world = World::starting_at(0);
        let budget = Budget::new(world.clock());
        std::mem::forget(reserve(&world, &budget, TOTAL).unwrap());
        world.pass(LAPSE);
        assert!(reserve(&world, &budget, 64 * MIB).is_ok());
    }
}

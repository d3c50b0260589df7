//! Sandbox instances that are used again. Making one, building its engine and collecting it would be
//! most of a small run's time.
//!
//! Every run starts from the same image of a warmed instance. All of a used instance's memory is
//! overwritten first, and it has no other state, so nothing passes from one run to the next.

use std::cell::RefCell;

use edge_model::limits::MIB;
use edge_ports::Fault;
use js_sys::Uint8Array;

use crate::guests::{Exports, PAGE};

/// One that has grown past this is let go.
pub const LARGEST: usize = 12 * MIB;
const KEPT: usize = 4;

thread_local! {
    static IMAGE: RefCell<Option<Uint8Array>> = const { RefCell::new(None) };
    static SPARES: RefCell<Vec<Exports>> = const { RefCell::new(Vec::new()) };
}

fn bytes(exports: &Exports) -> Uint8Array {
    Uint8Array::new(&exports.memory().buffer())
}

pub fn take(
    new: fn() -> Result<Exports, Fault>,
    warm: fn(&Exports) -> Result<(), Fault>,
) -> Result<Exports, Fault> {
    let exports = SPARES.with_borrow_mut(Vec::pop).map_or_else(new, Ok)?;
    let Some(image) = IMAGE.with_borrow(Clone::clone) else {
        warm(&exports)?;
        IMAGE.set(Some(Uint8Array::new(&bytes(&exports))));
        return Ok(exports);
    };
    let (size, page) = (image.length(), PAGE as u32);
    exports.memory().grow(size.saturating_sub(bytes(&exports).length()) / page);
    let memory = bytes(&exports);
    memory.set(&image, 0);
    memory.fill(0, size, memory.length());
    exports.pages().set_value(&(size / page).into());
    Ok(exports)
}

pub fn give(exports: Exports) {
    let is_small = bytes(&exports).length() as usize <= LARGEST;
    SPARES.with_borrow_mut(|all| all.extend((is_small && all.len() < KEPT).then_some(exports)));
}

/// They are outside the isolate's budget, so they go when large work comes.
pub fn release() {
    SPARES.take();
}

//! Takes an exception to the nearest call that catches.
//!
//! Such a call keeps nothing in registers, so following the frame pointers is all the unwinding
//! there is. An exception never passes a host function: it ends the call that the function made.

use crate::activation::Activation;
use crate::artifact::Handler;
use crate::store::HostFailure;
use crate::sys;

/// Returns only if no frame above `frame` catches.
///
/// # Safety
///
/// `frame` must be the newest compiled frame of `call`, and no newer one may own anything.
pub(crate) unsafe fn throw(call: &Activation, frame: usize, tag: u32) {
    // SAFETY: compiled code keeps frame pointers, and all frames up to the entry are its own.
    let caller = |frame| unsafe { sys::caller_frame(frame) };
    // The function that throws has had its chance to catch.
    let (mut frame, mut return_address) = caller(frame);
    while frame != call.entry_frame.get() {
        // SAFETY: nothing here makes an instance.
        let (module, offset) =
            unsafe { call.find_code(return_address) }.expect("the code is the store's");
        if let Some(Handler { landing, frame_bytes, .. }) = module.handler_at(offset) {
            let stack = frame - frame_bytes as usize;
            // SAFETY: the handler is that frame's, and this function owns nothing either.
            unsafe { sys::land(module.code_address(landing), frame, stack, tag) }
        }
        (frame, return_address) = caller(frame);
    }
    call.host_failure.set(Some(HostFailure::Exception(tag)));
}

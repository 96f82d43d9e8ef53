//! Converts between the host's values and those of compiled code.
//!
//! The host never sees an object's address, which a collection would change, but only a handle.

use super::{Function, FunctionKey, Object, Reference, StoreCore, Value};
use crate::Error;
use crate::abi::{FunctionRecord, LEAST_I31, Slot};
use crate::artifact::{HeapType, RefType, TypeKind, ValueType};
use crate::heap::{HandleKey, HostData, type_id_at};
use crate::instance::InstanceState;

/// The reference to the host's number zero.
const LEAST_HOST_NUMBER: i64 = i64::MIN;

impl StoreCore {
    /// Lets an object be freed once nothing else refers to it. Any further use of the handle is an
    /// [error](Error::ReleasedObject). A handle that is not valid in this store is left as it is.
    pub fn release(&mut self, object: Object) {
        if let Ok(key) = self.id.open(object.0) {
            self.heap.handles.borrow_mut().remove(key);
        }
    }

    /// Another handle to an object, which lasts until it is released.
    pub fn keep(&mut self, object: Object) -> Result<Object, Error> {
        Ok(self.new_handle(self.address(object)?))
    }

    /// The abstract type of an object: [`HeapType::Struct`], [`HeapType::Array`],
    /// [`HeapType::Exn`] or, for data of the host, [`HeapType::Any`].
    pub fn object_type(&self, object: Object) -> Result<HeapType, Error> {
        let ty = self.object_heap_type(self.address(object)?);
        Ok(ty.parent().unwrap_or(ty))
    }

    /// Whether two handles refer to one object.
    pub fn is_same_object(&self, first: Object, second: Object) -> Result<bool, Error> {
        Ok(self.address(first)? == self.address(second)?)
    }

    pub(super) fn address(&self, object: Object) -> Result<u64, Error> {
        self.heap.handles.borrow().get(self.id.open(object.0)?).ok_or(Error::ReleasedObject)
    }

    pub(super) fn new_handle(&self, address: u64) -> Object {
        Object(self.id.wrap(self.heap.handles.borrow_mut().insert(address)))
    }

    fn object_heap_type(&self, address: u64) -> HeapType {
        if HostData::is_reference(address) {
            return HeapType::Any;
        }
        // SAFETY: the address comes from a handle.
        let id = unsafe { type_id_at(address) };
        match self.heap.registry.borrow().get(id).kind {
            TypeKind::Func => HeapType::Exn,
            kind => HeapType::Defined(kind, id),
        }
    }

    /// The bits of `value`, if it is of the type `ty`, which has ids for the types it mentions.
    #[inline(always)]
    pub(super) fn encode(&self, ty: ValueType, value: &Value) -> Result<Slot, Error> {
        match number_bits(value) {
            Some((found, bits)) if found == ty => Ok(bits),
            _ => self.encode_reference(ty, *value),
        }
    }

    fn encode_reference(&self, ty: ValueType, value: Value) -> Result<Slot, Error> {
        let slot = self.bits(value, |object| self.address(object).map(Slot::from))?;
        let heap = match value {
            Value::FuncRef(Some(_)) => {
                // SAFETY: the bits are the address of the function's record.
                HeapType::Defined(TypeKind::Func, unsafe { type_id_at(slot as u64) })
            }
            Value::ExnRef(Some(_)) => self.object_heap_type(slot as u64),
            Value::AnyRef(Some(reference)) | Value::ExternRef(Some(reference)) => match reference {
                Reference::Host(_) => HeapType::Any,
                Reference::I31(_) => HeapType::I31,
                Reference::Object(_) => self.object_heap_type(slot as u64),
            },
            _ => {
                let fits = match (ty, value.ty()) {
                    (ValueType::Ref(ty), ValueType::Ref(null)) => {
                        ty.nullable && ty.heap.top() == null.heap
                    }
                    _ => false,
                };
                let mismatch = Error::ValueType { expected: ty, found: value.ty() };
                return if fits { Ok(slot) } else { Err(mismatch) };
            }
        };
        let is_external = matches!(value, Value::ExternRef(_)) && heap.top() == HeapType::Any;
        let heap = if is_external { HeapType::Extern } else { heap };
        let found = ValueType::Ref(RefType { nullable: false, heap });
        match self.heap.registry.borrow().is_subtype(found, ty) {
            true => Ok(slot),
            false => Err(Error::ValueType { expected: ty, found: value.ty() }),
        }
    }

    /// The value with these bits. An object gets a new handle.
    #[inline(always)]
    pub(super) fn decode(&self, ty: ValueType, slot: &Slot) -> Value {
        number(ty, slot).unwrap_or_else(|| self.decode_reference(ty, *slot))
    }

    /// Like [`Self::decode`], where the type is not a constant. A value that is returned would be
    /// written in parts and then copied whole, which stalls the processor.
    #[inline(always)]
    pub(super) fn decode_into(&self, ty: ValueType, slot: &Slot, value: &mut Value) {
        match ty {
            ValueType::I32 => *value = self.decode(ValueType::I32, slot),
            ValueType::I64 => *value = self.decode(ValueType::I64, slot),
            ValueType::F32 => *value = self.decode(ValueType::F32, slot),
            ValueType::F64 => *value = self.decode(ValueType::F64, slot),
            _ => *value = self.decode(ty, slot),
        }
    }

    fn decode_reference(&self, ty: ValueType, slot: Slot) -> Value {
        self.value_with(ty, slot, |slot| self.new_handle(slot as u64))
            .expect("compiled code made it")
    }

    /// A value as a host function's slots hold it: an object by its handle. That and a function
    /// bear the store's signature.
    pub(super) fn to_host_slot(&self, value: Value) -> Result<Slot, Error> {
        let bits = self.bits(value, |object| {
            let HandleKey { index, serial } = self.id.open(object.0)?;
            Ok(Slot::from(serial) << u64::BITS | (Slot::from(index) + 1))
        })?;
        let is_signed = matches!(value, Value::FuncRef(Some(_))) || value.object().is_some();
        Ok(if is_signed { bits ^ self.id.signature() } else { bits })
    }

    /// The inverse of [`Self::to_host_slot`], unless the slot holds no function of this store.
    pub(super) fn read_host_slot(&self, ty: ValueType, slot: Slot) -> Option<Value> {
        let serial = ((slot ^ self.id.signature()) >> u64::BITS) as u64;
        let object =
            |slot| Object(self.id.wrap(HandleKey { index: (slot as u32).wrapping_sub(1), serial }));
        let value = self.value_with(ty, slot, object)?;
        // A store may get the addresses of one that was dropped.
        (serial == 0 || !matches!(value, Value::FuncRef(Some(_)))).then_some(value)
    }

    fn bits(
        &self,
        value: Value,
        object_bits: impl Fn(Object) -> Result<Slot, Error>,
    ) -> Result<Slot, Error> {
        Ok(match value {
            Value::FuncRef(Some(function)) => match self.id.open(function.0)? {
                FunctionKey::Host(_) => return Err(Error::HostFunctionReference),
                FunctionKey::Wasm { instance, index } => {
                    self.instances[instance as usize].function_reference(index).into()
                }
            },
            Value::ExnRef(Some(object)) => object_bits(object)?,
            Value::AnyRef(Some(reference)) | Value::ExternRef(Some(reference)) => match reference {
                Reference::Host(number) => (LEAST_HOST_NUMBER as u64 | u64::from(number)).into(),
                Reference::I31(value) => ((LEAST_I31 | i64::from(value)) as u64).into(),
                Reference::Object(object) => object_bits(object)?,
            },
            number_or_null => number_bits(&number_or_null).map_or(0, |(_, bits)| bits),
        })
    }

    fn value_with(
        &self,
        ty: ValueType,
        slot: Slot,
        object: impl Fn(Slot) -> Object,
    ) -> Option<Value> {
        let reference = || match slot as i64 {
            0 => None,
            1.. => Some(Reference::Object(object(slot))),
            LEAST_I31.. => Some(Reference::I31((slot as i32) << 1 >> 1)),
            _ if HostData::is_reference(slot as u64) => Some(Reference::Object(object(slot))),
            _ => Some(Reference::Host(slot as u32)),
        };
        let ValueType::Ref(RefType { heap, .. }) = ty else { return number(ty, &slot) };
        Some(match heap.top() {
            HeapType::Func if slot as u64 == 0 => Value::FuncRef(None),
            HeapType::Func => Value::FuncRef(Some(self.referenced_function(slot)?)),
            HeapType::Exn => Value::ExnRef((slot as u64 != 0).then(|| object(slot))),
            HeapType::Extern => Value::ExternRef(reference()),
            _ => Value::AnyRef(reference()),
        })
    }

    /// The function to which a reference refers, unless that is null.
    ///
    /// # Safety
    ///
    /// The reference must be null or one that an instance of this store made.
    #[inline]
    pub(super) unsafe fn function_at(&self, reference: u64) -> Option<Function> {
        // SAFETY: such a reference is the address of a record in the context that the record names.
        let instance = unsafe {
            InstanceState::from_context((reference as *const FunctionRecord).as_ref()?.context)
        };
        Some(self.wasm_function(instance, instance.records.index_of(reference as usize)))
    }

    /// The function of this store to which a slot refers, if any.
    fn referenced_function(&self, slot: Slot) -> Option<Function> {
        let reference = slot as usize;
        let (_, &owner) = self.record_owners.range(..=reference).next_back()?;
        let instance = &self.instances[owner as usize];
        Some(self.wasm_function(instance, instance.records.function_of(reference)?))
    }
}

/// The type and the bits of a value, unless it is a reference.
#[inline(always)]
pub(super) fn number_bits(value: &Value) -> Option<(ValueType, Slot)> {
    Some(match *value {
        Value::I32(value) => (ValueType::I32, value.cast_unsigned().into()),
        Value::I64(value) => (ValueType::I64, value.cast_unsigned().into()),
        Value::F32(value) => (ValueType::F32, value.to_bits().into()),
        Value::F64(value) => (ValueType::F64, value.to_bits().into()),
        Value::V128(bits) => (ValueType::V128, bits),
        _ => return None,
    })
}

/// The value in a slot, unless it is a reference. It reads only as much as compiled code has just
/// written: a wider load would wait for that store to reach the cache.
#[inline(always)]
fn number(ty: ValueType, slot: &Slot) -> Option<Value> {
    Some(match ty {
        ValueType::I32 => Value::I32(*slot as i32),
        ValueType::I64 => Value::I64(*slot as i64),
        ValueType::F32 => Value::F32(f32::from_bits(*slot as u32)),
        ValueType::F64 => Value::F64(f64::from_bits(*slot as u64)),
        ValueType::V128 => Value::V128(*slot),
        ValueType::Ref(_) => return None,
    })
}

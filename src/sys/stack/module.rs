//! Which executable or library an address lies in.

use std::ffi::{CStr, c_int, c_void};
use std::{env, ptr, slice};

use super::Module;

struct Search {
    address: usize,
    found: Option<(Module, usize)>,
}

/// The module that holds `address`, and the address as that file counts them.
pub(super) fn containing(address: usize) -> Option<(Module, usize)> {
    let mut search = Search { address, found: None };
    // SAFETY: `visit` takes its last argument for the `Search` that it is.
    unsafe { libc::dl_iterate_phdr(Some(visit), ptr::from_mut(&mut search).cast()) };
    search.found
}

/// Returns 1, which ends the search, if `module` is the one.
unsafe extern "C" fn visit(module: *mut libc::dl_phdr_info, _: usize, data: *mut c_void) -> c_int {
    // SAFETY: the loader lends its record for this call, and `data` is from `containing`.
    let (module, search) = unsafe { (&*module, &mut *data.cast::<Search>()) };
    if module.dlpi_phdr.is_null() {
        return 0;
    }
    // SAFETY: the record has that many headers.
    let headers = unsafe { slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into()) };
    let segments = |kind: u32| {
        let headers = headers.iter().filter(move |header| header.p_type == kind);
        headers.map(|it| it.p_vaddr as usize..(it.p_vaddr + it.p_memsz) as usize)
    };
    let is_loaded = |offset: usize| segments(libc::PT_LOAD).any(|range| range.contains(&offset));
    let base = module.dlpi_addr as usize;
    let offset = search.address.wrapping_sub(base);
    if !is_loaded(offset) {
        return 0;
    }

    let build_id = segments(libc::PT_NOTE).filter(|it| is_loaded(it.start)).find_map(|notes| {
        let start = ptr::with_exposed_provenance(base.wrapping_add(notes.start));
        // SAFETY: the segment is loaded, and stays so during this call.
        build_id(unsafe { slice::from_raw_parts(start, notes.len()) })
    });
    // SAFETY: a name that is not null is a C string.
    let name = (!module.dlpi_name.is_null()).then(|| unsafe { CStr::from_ptr(module.dlpi_name) });
    let path = match name.filter(|name| !name.is_empty()) {
        Some(name) => name.to_string_lossy().into_owned(),
        None => env::current_exe().map_or_else(|_| "?".into(), |it| it.display().to_string()),
    };
    search.found = Some((Module { path, build_id }, offset));
    1
}

/// Finds the build id among ELF notes, and spells it as `readelf -n` does.
fn build_id(mut notes: &[u8]) -> Option<String> {
    const NT_GNU_BUILD_ID: usize = 3;
    loop {
        let word = |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?) as usize);
        let (name_size, size, kind) = (word(0)?, word(4)?, word(8)?);
        let (name, rest) = notes[12..].split_at_checked(name_size.checked_next_multiple_of(4)?)?;
        if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
            return Some(rest.get(..size)?.iter().map(|byte| format!("{byte:02x}")).collect());
        }
        notes = rest.get(size.checked_next_multiple_of(4)?..)?;
    }
}

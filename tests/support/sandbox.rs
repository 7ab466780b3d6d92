//! Having Linux refuse system calls, as a container's sandbox does.

#![allow(dead_code, unsafe_code)]

/// From now on, `call` fails with `error` on this thread and on those that it starts.
pub fn refuse(call: libc::c_long, error: libc::c_int) {
    install(call, libc::SECCOMP_RET_ERRNO | error as u32, 0);
}

/// As [`refuse`], on the threads that run already too.
pub fn refuse_everywhere(call: libc::c_long, error: libc::c_int) {
    install(call, libc::SECCOMP_RET_ERRNO | error as u32, libc::SECCOMP_FILTER_FLAG_TSYNC);
}

/// From now on, `call` kills the process, on this thread and on those that it starts.
pub fn kill_for(call: libc::c_long) {
    install(call, libc::SECCOMP_RET_KILL_PROCESS, 0);
}

fn install(call: libc::c_long, action: u32, flags: libc::c_ulong) {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, call as u32),
        step(libc::BPF_RET | libc::BPF_K, 0, action),
        step(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let mode = libc::c_ulong::from(libc::SECCOMP_SET_MODE_FILTER);
    // SAFETY: the filter is valid for reads, and the kernel copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize), 0);
        assert_eq!(libc::syscall(libc::SYS_seccomp, mode, flags, &raw const filter), 0);
    }
}

"""The system calls that a worker may make, as a seccomp filter. Any other fails with EPERM."""

import errno
import struct

# Each is `name:number on x86-64:number on Arm`.
_ALLOWED = """
read:0:63 write:1:64 readv:19:65 writev:20:66 pread:17:67 close:3:57 lseek:8:62 dup:32:23 fcntl:72:25 ioctl:16:29
open:2: openat:257:56 stat:4: lstat:6: fstat:5:80 fstatat:262:79 statx:332:291 access:21: faccessat:269:48
readlink:89: readlinkat:267:78 getdents:217:61 getcwd:79:17 chdir:80:49 pipe:293:59
mmap:9:222 mprotect:10:226 munmap:11:215 mremap:25:216 madvise:28:233 brk:12:214
sigaction:13:134 sigprocmask:14:135 sigreturn:15:139 sigaltstack:131:132 restart:219:128
futex:202:98 robust_list:273:99 rseq:334:293 yield:24:124 affinity:204:123 exit:60:93 exit_group:231:94
poll:7: ppoll:271:73 pselect:270:72 epoll_create:291:20 epoll_ctl:233:21 epoll_wait:232: epoll_pwait:281:22
socketpair:53:199 recvfrom:45:207 shutdown:48:210 getsockname:51:204
clock_gettime:228:113 clock_getres:229:114 gettimeofday:96:169 nanosleep:35:101 clock_nanosleep:230:115
getrandom:318:278 uname:63:160 sysinfo:99:179 getpid:39:172 gettid:186:178
getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177
"""
_MACHINES = {"x86_64": (0xC000003E, 1), "aarch64": (0xC00000B7, 2)}
_CLONE, _CLONE3, _PRLIMIT, _SENDTO = (56, 220), 435, (302, 261), (44, 206)
_THREAD = 0x10000

_LOAD, _IF_EQUAL, _IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16


def seccomp_filter(machine: str) -> bytes:
    """The filter as a BPF program. Empty for a CPU architecture that is not in `_MACHINES`."""
    if machine not in _MACHINES:
        return b""
    architecture, column = _MACHINES[machine]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _FAIL | errno.EPERM)
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, architecture), refuse, (_LOAD, 0, 0, _NUMBER)]
    for number in filter(None, (entry.split(":")[column] for entry in _ALLOWED.split())):
        program += [(_IF_EQUAL, 0, 1, int(number)), allow]
    # seccomp cannot inspect the flags of clone3, which lie behind a pointer. ENOSYS makes the C library fall back to
    # clone, which is allowed only for threads.
    program += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    program += [
        (_IF_EQUAL, 0, 4, _CLONE[column - 1]),
        (_LOAD, 0, 0, _ARGUMENTS),
        (_IF_SET, 0, 1, _THREAD),
        allow,
        refuse,
    ]
    # prlimit and sendto are allowed only with a null pointer: no new limit, and no address to send to.
    for numbers, argument in ((_PRLIMIT, 2), (_SENDTO, 4)):
        low = _ARGUMENTS + 8 * argument
        program += [(_IF_EQUAL, 0, 6, numbers[column - 1]), (_LOAD, 0, 0, low), (_IF_EQUAL, 0, 3, 0)]
        program += [(_LOAD, 0, 0, low + 4), (_IF_EQUAL, 0, 1, 0), allow, refuse]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, refuse])

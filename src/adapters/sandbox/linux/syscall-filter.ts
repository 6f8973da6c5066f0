interface Abi {
  auditArchitecture: number;
  socket: number;
  ioctl: number;
  /** The number of `add_key`, which `request_key` and `keyctl` follow. */
  addKey: number;
}

const ABIS: Partial<Record<NodeJS.Architecture, Abi>> = {
  x64: { auditArchitecture: 0xc000003e, socket: 41, ioctl: 16, addKey: 248 },
  arm64: { auditArchitecture: 0xc00000b7, socket: 198, ioctl: 29, addKey: 217 },
};

/** A BPF instruction: the opcode, the jump offsets if true and if false, and the operand. */
type Instruction = [number, number, number, number];

const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
/** Offsets in `struct seccomp_data`. */
const [SYSCALL_OFFSET, ARCHITECTURE_OFFSET, ARGUMENTS_OFFSET] = [0, 4, 16];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
/** Fails the call with EPERM. */
const DENY: Instruction = [RETURN, 0, 0, 0x00050001];
const X32_SYSCALL_BIT = 0x40000000;
const IO_URING_SETUP = 425;
const AF_VSOCK = 40;
const [TIOCSTI, TIOCLINUX] = [0x5412, 0x541c];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const denyValues = (values: number[]): Instruction[] =>
  values.flatMap((value): Instruction[] => [[IF_EQUAL, 0, 1, value], DENY]);

function denyArgumentValues(syscall: number, argumentIndex: number, values: number[]): Instruction[] {
  const body = [load(ARGUMENTS_OFFSET + argumentIndex * 8), ...denyValues(values), ALLOW];
  return [[IF_EQUAL, 0, body.length, syscall], ...body];
}

/**
 * Returns a seccomp program that denies what namespaces do not isolate: the kernel keyring, typing into a terminal, and
 * VM sockets, through which WSL starts Windows programs. Returns null if `architecture` is unsupported.
 */
export function buildSyscallFilter(architecture: NodeJS.Architecture): Buffer | null {
  const abi = ABIS[architecture];
  if (!abi) return null;
  const program: Instruction[] = [
    // Another calling convention, or io_uring, would bypass the checks below.
    load(ARCHITECTURE_OFFSET),
    [IF_EQUAL, 1, 0, abi.auditArchitecture],
    DENY,
    load(SYSCALL_OFFSET),
    [IF_AT_LEAST, 0, 1, X32_SYSCALL_BIT],
    DENY,
    ...denyValues([IO_URING_SETUP, abi.addKey, abi.addKey + 1, abi.addKey + 2]),
    ...denyArgumentValues(abi.socket, 0, [AF_VSOCK]),
    ...denyArgumentValues(abi.ioctl, 1, [TIOCSTI, TIOCLINUX]),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [operation, ifTrue, ifFalse, operand]] of program.entries()) {
    bytes.set([operation, 0, ifTrue, ifFalse], index * 8);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}

import type { Syntax } from "./types.ts";

// The one definition of what code may do. The child, the prompt, `check`, the window and the docs all read it.

const words = (list: string): string[] => list.trim().split(/\s+/);

export interface Rule {
  title: string;
  why: string;
  alternative: string;
}

export const RULES = {
  syntax_error: {
    title: "Not valid Python",
    why: "Code that cannot be parsed cannot be screened.",
    alternative: "Correct the syntax.",
  },
  import: {
    title: "Import off the list",
    why: "Only pure standard modules are offered: nothing that reaches files, programs or the network.",
    alternative: "Use an allowed module. Data comes in variables; there are no files.",
  },
  name: {
    title: "Refused built-in",
    why: "These run strings as code, open files or fetch things by name, which would go round the screen.",
    alternative: "Write the operation out. Data comes in variables, and results go to final_answer().",
  },
  private_name: {
    title: "Private name",
    why: "Names that start with an underscore lead to the interpreter's own machinery.",
    alternative: "Use a name with no leading underscore.",
  },
  private_attribute: {
    title: "Private attribute",
    why: "Attributes that start with an underscore lead from any object to every other.",
    alternative: "Use public attributes, or isinstance(), repr() and len().",
  },
  frame_attribute: {
    title: "Frame attribute",
    why: "A running frame or a code object exposes the variables of the sandbox itself.",
    alternative: "Pass values as arguments.",
  },
  class: {
    title: "Class definition",
    why: "A class can change what ordinary operations do.",
    alternative: "Use functions with dicts, tuples or collections.namedtuple.",
  },
  with: {
    title: "with statement",
    why: "It calls private methods, and there are no files to open.",
    alternative: "Use plain statements, or try and finally.",
  },
  match: {
    title: "match statement",
    why: "Its patterns can fetch attributes by name.",
    alternative: "Use if and elif.",
  },
  global: {
    title: "global statement",
    why: "It hides which variables a function changes.",
    alternative: "Return the value, or keep it in a dict or list.",
  },
  decorator: {
    title: "Decorator",
    why: "It replaces a function with whatever another one returns.",
    alternative: "Call it instead: f = decorator(f).",
  },
  construct: {
    title: "Other syntax off the list",
    why: "Syntax is allowed by a list, so async code and anything new are refused.",
    alternative: "Use plain functions, loops and expressions.",
  },
  module_member: {
    title: "Withheld part of a module",
    why: "It is private, belongs to another module, runs strings as code or fetches attributes by name.",
    alternative: "Use the module's ordinary functions; a lambda can stand in for attrgetter.",
  },
  system_call: {
    title: "Reaching outside the sandbox",
    why: "The running code tried to use a file, a program or the network.",
    alternative: "Work with the values in variables.",
  },
} satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;

export function ruleById(id: string): Rule {
  return Object.hasOwn(RULES, id) ? RULES[id as RuleId] : { title: id, why: "", alternative: "" };
}

const IMPORTS = {
  default: words(`array base64 bisect calendar cmath collections copy csv datetime decimal difflib fractions functools
    graphlib hashlib heapq io itertools json math numbers operator pprint queue random re stat statistics string struct
    textwrap time typing unicodedata zoneinfo`),
  extended: words("abc contextlib dataclasses enum"),
};

const NODES = {
  default: words(`Module Expr Assign AugAssign AnnAssign For While If Break Continue Pass Import ImportFrom alias
    FunctionDef Return arguments arg Try ExceptHandler Raise Assert Delete Nonlocal
    Lambda BoolOp BinOp UnaryOp Compare Call keyword IfExp Dict Set List Tuple ListComp SetComp DictComp GeneratorExp
    comprehension Constant Name Attribute Subscript Slice Starred JoinedStr FormattedValue NamedExpr Yield YieldFrom`),
  extended: words("ClassDef With Match Global"),
};

export const REFUSED_NAMES = words(`exec eval compile open __import__ globals locals vars getattr setattr delattr
  breakpoint input help memoryview exit quit`);

/** Refused built-ins that are also everyday words. Code may use them for its own variables. */
const SHADOWABLE_NAMES = words("input help vars exit quit");

const FRAME_ATTRIBUTES = words(`gi_frame gi_code gi_yieldfrom cr_frame cr_code cr_await ag_frame ag_code ag_await
  f_back f_globals f_locals f_builtins f_code tb_frame tb_next co_code co_consts co_names func_globals`);

/** What a class may define and call under the extended syntax. None of them fetches an attribute by name. */
const SPECIAL_METHODS =
  words(`init post_init repr str format bool hash call len iter next reversed contains getitem setitem
  delitem missing enter exit eq ne lt le gt ge add sub mul truediv floordiv mod pow and or xor radd rsub rmul rtruediv
  iadd isub imul neg pos abs invert int float index round slots match_args name doc`).map((name) => `__${name}__`);

export const WITHHELD: Record<string, string[]> = {
  calendar: words("main"),
  collections: words("UserString"),
  contextlib: words("chdir redirect_stdout redirect_stderr"),
  dataclasses: words("make_dataclass"),
  enum: words("global_enum"),
  functools: words("singledispatch singledispatchmethod"),
  operator: words("attrgetter methodcaller"),
  random: words("SystemRandom"),
  string: words("Formatter"),
  time: words("clock_settime clock_settime_ns tzset"),
  typing: words("get_type_hints ForwardRef evaluate_forward_ref"),
  zoneinfo: words("reset_tzpath"),
};

/** Modules of which nothing else is offered. */
const ONLY: Record<string, string[]> = { io: words("StringIO BytesIO"), __future__: words("annotations") };

export const AUDIT_REFUSES = words(`subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork os.forkpty
  os.startfile os.kill os.killpg os.remove os.rename os.rmdir os.mkdir os.link os.symlink os.truncate os.chmod os.chown
  _winapi. socket. ctypes.`);

export const LIMITS = {
  mem_mb: 512,
  stdout_chars: 100_000,
  printed_chars: 1_000_000,
  code_chars: 200_000,
  answer_chars: 1_000_000,
  /** Of one call from code, as JSON. */
  argument_chars: 2_000_000,
  result_chars: 5_000_000,
};

const widened = (lists: Record<"default" | "extended", string[]>, syntax: Syntax): string[] =>
  syntax === "extended" ? [...lists.default, ...lists.extended] : lists.default;

export function allowedImports(syntax: Syntax = "default"): string[] {
  return widened(IMPORTS, syntax).toSorted();
}

export const KEYWORDS =
  words(`False None True and as assert async await break class continue def del elif else except finally
  for from global if import in is lambda nonlocal not or pass raise return try while with yield`);

/** Why code could not use a variable of this name, or null. */
export function nameFault(name: string): string | null {
  if (!/^\p{ID_Start}\p{ID_Continue}*$/u.test(name))
    return "must be a variable's name: a letter, then letters, digits or _";
  const refused = REFUSED_NAMES.includes(name) && !SHADOWABLE_NAMES.includes(name);
  return refused || KEYWORDS.includes(name) || name === "final_answer"
    ? "is reserved in Python code: choose another name"
    : null;
}

export function rulesForChild(syntax: Syntax): Record<string, unknown> {
  return {
    extended: syntax === "extended",
    imports: [...allowedImports(syntax), "__future__"],
    nodes: widened(NODES, syntax),
    refused_names: REFUSED_NAMES,
    shadowable_names: SHADOWABLE_NAMES,
    frame_attributes: FRAME_ATTRIBUTES,
    special_methods: syntax === "extended" ? SPECIAL_METHODS : [],
    withheld: WITHHELD,
    only: ONLY,
    audit_refuses: AUDIT_REFUSES,
    limits: LIMITS,
  };
}

export function rulesForPrompt(syntax: Syntax): string {
  const constructs = syntax === "extended" ? ["async"] : ["class", "with", "match", "global", "decorators", "async"];
  return (
    `There are no files and no network. Import only: ${allowedImports(syntax).join(", ")}. ` +
    `Refused: ${[...constructs, ...REFUSED_NAMES.slice(0, 4), "getattr"].join(", ")}, and names that start with _.`
  );
}

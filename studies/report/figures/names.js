/* Short names that stay distinct. */

/* Traces without their folder, suffix or parameters. */
function shortTraceNames(names) {
  const plain = names.map(function (name) { return name.replace(/^gen:/.test(name) ? /^gen:/ : /^.*\/(?=.)|\.umt(\.txt)?(\.zst)?$/g, ""); });
  const bare = plain.map(function (name, i) { return /^gen:/.test(names[i]) ? name.split(",")[0] : name; });
  /* Forms of one generator are told apart by the parameters that they do not all have. */
  const forms = plain.map(function (name, i) {
    const own = name.split(",").filter(function (part) { return !plain.every(function (other) { return other.split(",").indexOf(part) >= 0; }); });
    return /^gen:/.test(names[i]) && bare.every(function (other) { return other === bare[i]; }) ? own.join(",") || bare[i] : name;
  });
  /* Two suites may have a program of one name. */
  const filed = bare.map(function (name, i) {
    const isShared = bare.indexOf(name) !== bare.lastIndexOf(name), folder = /([^\/]+\/)[^\/]+$/.exec(names[i]);
    return !isShared ? name : /^gen:/.test(names[i]) ? plain[i] : (folder ? folder[1] : "") + name;
  });
  return [bare, forms, plain, filed].filter(areDistinct)[0] || names;
}

/* "void a::b::transpose<int, g<2>>(float*)" is "transpose". A name as short as "kernel" keeps its scope. */
function bareFunctionName(name) {
  var depth = 0;
  const outside = name.split("").filter(function (letter) {
    const wasOutside = !depth;
    depth += /[<({]/.test(letter) ? 1 : /[>)}]/.test(letter) && depth ? -1 : 0;
    return wasOutside && !depth;
  }).join("");
  const scopes = outside.replace(/^.*\s(?=\S)/, "").split("::").filter(Boolean);
  return scopes.slice(/^.{0,7}$/.test(scopes[scopes.length - 1]) ? -2 : -1).join("::") || name;
}

/* A few words, from the first in which the name differs from the one most like it. */
function distinctPart(name, others) {
  const agreed = largest(others.map(function (other) {
    var length = 0;
    while (length < name.length && name[length] === other[length]) length++;
    return other === name ? 0 : length;
  }));
  return name.slice(name.slice(0, agreed).search(/\w*$/)).replace(/^\W*([\w:]*[^,<>()]{0,24}).*/, "$1").slice(0, 60);
}

/* A demangled signature gives its function's name, and what tells it from others of that name. */
function shortKernelNames(kernels) {
  const bare = kernels.map(function (kernel) { return kernel.is_signature ? bareFunctionName(kernel.name) : kernel.name; });
  const told = kernels.map(function (kernel, i) {
    const namesakes = pluck(kernels.filter(function (_, other) { return bare[other] === bare[i]; }), "name");
    const part = namesakes.length > 1 ? distinctPart(kernel.name, namesakes) : "";
    return part ? bare[i] + " [" + part + "]" : bare[i];
  });
  return told.map(function (name, i) { return told.indexOf(name) === told.lastIndexOf(name) ? name : name + " #" + (i + 1); });
}

/* An allocation with no name of its own is known by its place in the program. */
function allocationLabel(allocation) {
  return allocation.name === allocation.address ? "#" + allocation.order + " at " + allocation.address : fitted(allocation.name, 420);
}

// Not a module: it must run before the first paint.
try {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {
  // Storage is off, so the system's choice stands.
}

same_warps = executable('same-warps', 'same_warps.c', c_args: strict_warnings, dependencies: core_dependency)

install_headers('umsim/policy.h', 'umsim/umsim.h', subdir: 'umsim')
install_subdir('umsim/policy', install_dir: get_option('includedir') / 'umsim', install_tag: 'devel')

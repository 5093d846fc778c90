project('relu', 'cpp')

executable('relu', 'relu.cc', dependencies: dependency('dnnl'))

# The defaults, less the CRDs, which are in generated/.
crds: {install: false}

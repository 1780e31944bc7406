# Perception on NVIDIA nodes. The cluster needs NVIDIA's device plugin, which offers nvidia.com/gpu.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
images: [{ name: epinav-perception, newName: epinav-perception-gpu }]
patches: [{ path: perception.yaml }]

# As the gpu overlay, but new pods find the engines built. It needs ReadWriteMany storage.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quadtext
resources: [../gpu, claim.yaml]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: quadtext, namespace: quadtext}
      spec:
        template:
          spec:
            volumes:
              - name: engines
                emptyDir: null
                persistentVolumeClaim: {claimName: quadtext-engines}

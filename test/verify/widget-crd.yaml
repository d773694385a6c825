apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [image, replicas]
              properties:
                image: { type: string }
                replicas: { type: integer, minimum: 1, maximum: 5 }
                greeting: { type: string }
                serviceType: { type: string, enum: [ClusterIP, LoadBalancer], default: ClusterIP }
                storage:
                  type: object
                  properties:
                    size: { type: string, pattern: '^\d+Gi$' }
            status:
              type: object
              properties:
                phase: { type: string }
                observedGeneration: { type: integer }

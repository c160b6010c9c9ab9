# Made from the code: `npm test -- test/operator/manifests.test.ts --update` brings it up to date.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: placementpolicies.stowage.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: stowage.dev
  scope: Cluster
  names:
    kind: PlacementPolicy
    listKind: PlacementPolicyList
    plural: placementpolicies
    singular: placementpolicy
    categories:
      - stowage
    shortNames:
      - ppol
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.mode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Matched
          type: integer
          jsonPath: .status.matchedPods
        - name: Stranded
          type: integer
          jsonPath: .status.stranded
        - name: Declined
          type: integer
          jsonPath: .status.declined
        - name: Conflict
          type: string
          jsonPath: .status.conditions[?(@.type=="Conflict")].status
        - name: Operator seen
          type: date
          jsonPath: .status.operatorSeenAt
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          description: Placement that Kubernetes cannot express, for the pods that the selectors match.
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: the name must have at most 63 characters
          properties:
            apiVersion:
              type: string
            metadata:
              type: object
            kind:
              type: string
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.namespaceSelector) || has(self.podSelector)
                  message: give a namespaceSelector, a podSelector or both
                - rule: has(self.place) || has(self.dedicatedNodes) || has(self.guardNode) || has(self.retryElsewhere) || has(self.stageInit) || has(self.startBeforeEvict) || has(self.failover)
                  message: give at least one of place, dedicatedNodes, guardNode, retryElsewhere, stageInit, startBeforeEvict, failover
              properties:
                namespaceSelector:
                  description: The namespaces whose pods are meant. kube-system and the operator's own count only when named by kubernetes.io/metadata.name.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)
                            message: Exists and DoesNotExist take no values, and the other operators need some
                          - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1)'
                            message: Gt and Lt take one value
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                podSelector:
                  description: The pods that are meant.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    matchExpressions:
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        x-kubernetes-validations:
                          - rule: (self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)
                            message: Exists and DoesNotExist take no values, and the other operators need some
                          - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1)'
                            message: Gt and Lt take one value
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                          values:
                            maxItems: 256
                            type: array
                            items:
                              type: string
                              maxLength: 63
                              pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                mode:
                  description: Enforce (the default) acts. Audit reports in the status what would be done, and changes nothing.
                  default: Enforce
                  type: string
                  enum:
                    - Enforce
                    - Audit
                place:
                  description: Placement to add to new pods.
                  type: object
                  properties:
                    nodeSelector:
                      description: Added to the pod's own. On the same key, this value wins.
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    nodeAffinity:
                      description: Must hold as well as the pod's own.
                      type: object
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution:
                          type: object
                          required:
                            - nodeSelectorTerms
                          properties:
                            nodeSelectorTerms:
                              minItems: 1
                              maxItems: 32
                              type: array
                              items:
                                type: object
                                properties:
                                  matchExpressions:
                                    maxItems: 32
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      x-kubernetes-validations:
                                        - rule: (self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)
                                          message: Exists and DoesNotExist take no values, and the other operators need some
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1)'
                                          message: Gt and Lt take one value
                                      properties:
                                        key:
                                          type: string
                                          maxLength: 317
                                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        operator:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                        values:
                                          maxItems: 256
                                          type: array
                                          items:
                                            type: string
                                            maxLength: 63
                                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                  matchFields:
                                    maxItems: 32
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                        - values
                                      properties:
                                        key:
                                          type: string
                                          enum:
                                            - metadata.name
                                        operator:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                        values:
                                          minItems: 1
                                          maxItems: 1
                                          type: array
                                          items:
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        preferredDuringSchedulingIgnoredDuringExecution:
                          maxItems: 32
                          type: array
                          items:
                            type: object
                            required:
                              - weight
                              - preference
                            properties:
                              weight:
                                type: integer
                                minimum: 1
                                maximum: 100
                              preference:
                                type: object
                                properties:
                                  matchExpressions:
                                    maxItems: 32
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                      x-kubernetes-validations:
                                        - rule: (self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)
                                          message: Exists and DoesNotExist take no values, and the other operators need some
                                        - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1)'
                                          message: Gt and Lt take one value
                                      properties:
                                        key:
                                          type: string
                                          maxLength: 317
                                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                        operator:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                            - Exists
                                            - DoesNotExist
                                            - Gt
                                            - Lt
                                        values:
                                          maxItems: 256
                                          type: array
                                          items:
                                            type: string
                                            maxLength: 63
                                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                                  matchFields:
                                    maxItems: 32
                                    type: array
                                    items:
                                      type: object
                                      required:
                                        - key
                                        - operator
                                        - values
                                      properties:
                                        key:
                                          type: string
                                          enum:
                                            - metadata.name
                                        operator:
                                          type: string
                                          enum:
                                            - In
                                            - NotIn
                                        values:
                                          minItems: 1
                                          maxItems: 1
                                          type: array
                                          items:
                                            type: string
                                            maxLength: 253
                                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    tolerations:
                      description: Added to the pod's own.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: 'has(self.operator) && self.operator == ''Exists'' ? !has(self.value) || self.value == '''' : has(self.key) && self.key != '''''
                            message: a toleration with Exists takes no value, and any other needs a key
                          - rule: '!has(self.tolerationSeconds) || (has(self.effect) && self.effect == ''NoExecute'')'
                            message: tolerationSeconds needs the effect NoExecute
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          operator:
                            type: string
                            enum:
                              - Equal
                              - Exists
                          value:
                            type: string
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          effect:
                            type: string
                            enum:
                              - ''
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                          tolerationSeconds:
                            type: integer
                    topologySpreadConstraints:
                      description: Added, unless the pod has one with the same topologyKey and whenUnsatisfiable.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        required:
                          - maxSkew
                          - topologyKey
                          - whenUnsatisfiable
                        x-kubernetes-validations:
                          - rule: '!has(self.matchLabelKeys) || has(self.labelSelector)'
                            message: matchLabelKeys needs a labelSelector
                          - rule: '!has(self.minDomains) || self.whenUnsatisfiable == ''DoNotSchedule'''
                            message: 'minDomains needs whenUnsatisfiable: DoNotSchedule'
                        properties:
                          maxSkew:
                            type: integer
                            minimum: 1
                          topologyKey:
                            type: string
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                          whenUnsatisfiable:
                            type: string
                            enum:
                              - DoNotSchedule
                              - ScheduleAnyway
                          labelSelector:
                            type: object
                            properties:
                              matchLabels:
                                type: object
                                maxProperties: 32
                                x-kubernetes-validations:
                                  - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                                    message: every key must be a valid label key
                                additionalProperties:
                                  type: string
                                  maxLength: 63
                                  pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                              matchExpressions:
                                maxItems: 32
                                type: array
                                items:
                                  type: object
                                  required:
                                    - key
                                    - operator
                                  x-kubernetes-validations:
                                    - rule: (self.operator in ['Exists', 'DoesNotExist']) == (!has(self.values) || size(self.values) == 0)
                                      message: Exists and DoesNotExist take no values, and the other operators need some
                                    - rule: '!(self.operator in [''Gt'', ''Lt'']) || (has(self.values) && size(self.values) == 1)'
                                      message: Gt and Lt take one value
                                  properties:
                                    key:
                                      type: string
                                      maxLength: 317
                                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    operator:
                                      type: string
                                      enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                    values:
                                      maxItems: 256
                                      type: array
                                      items:
                                        type: string
                                        maxLength: 63
                                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          minDomains:
                            type: integer
                            minimum: 1
                          nodeAffinityPolicy:
                            type: string
                            enum:
                              - Honor
                              - Ignore
                          nodeTaintsPolicy:
                            type: string
                            enum:
                              - Honor
                              - Ignore
                          matchLabelKeys:
                            maxItems: 32
                            type: array
                            items:
                              type: string
                              maxLength: 317
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                    runtimeClassName:
                      description: Replaces the pod's own.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    priorityClassName:
                      description: Replaces the pod's own.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    annotations:
                      description: Added to the pod's own.
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        type: string
                        maxLength: 4096
                    failurePolicy:
                      description: 'While the operator is down, Ignore runs these pods unplaced, and Fail refuses them. Default: Fail for a sandbox (a runtimeClassName, or the untrusted-workload annotation), and otherwise Ignore.'
                      type: string
                      enum:
                        - Ignore
                        - Fail
                dedicatedNodes:
                  description: Taint a pool of nodes, and send these pods there.
                  type: object
                  required:
                    - nodeSelector
                  properties:
                    nodeSelector:
                      type: object
                      maxProperties: 32
                      minProperties: 1
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      description: The labels of the nodes in the pool.
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    evictOthers:
                      description: Move the other pods out of the pool, as far as each workload keeps serving.
                      type: boolean
                    failurePolicy:
                      description: While the operator is down, Ignore (the default) runs these pods outside the pool, and Fail refuses them.
                      type: string
                      enum:
                        - Ignore
                        - Fail
                guardNode:
                  description: Keep new pods off whichever node one of these pods is on.
                  type: object
                  properties:
                    maxNodes:
                      description: 'The most nodes that this policy taints at one time. Default: 5.'
                      type: integer
                      minimum: 1
                    onNoRoom:
                      description: A pod that fits only on a guarded node is let in with Admit (the default), and stays Pending with Wait.
                      type: string
                      enum:
                        - Admit
                        - Wait
                retryElsewhere:
                  description: Keep a Job's next attempt away from where it failed.
                  type: object
                  properties:
                    topologyKey:
                      description: 'The node label whose value is avoided after a failure. Default: kubernetes.io/hostname.'
                      type: string
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                    scope:
                      description: 'Who avoids the place of a failure: the whole Job (the default), or only the index that failed.'
                      type: string
                      enum:
                        - Job
                        - Index
                    maxAvoided:
                      description: 'The most places that one pod avoids; the latest failures count. Default: 10.'
                      type: integer
                      minimum: 1
                      maximum: 100
                    restartInNewPod:
                      description: Turn restartPolicy OnFailure into Never, so that each attempt is a new pod. emptyDir starts empty.
                      type: boolean
                    replacePendingPods:
                      description: Replace the Job's unscheduled pods after a failure. This takes off the Job controller's finalizer.
                      type: boolean
                stageInit:
                  description: Run heavy init containers on another pool, and hand the volume over.
                  type: object
                  required:
                    - containers
                    - nodeSelector
                  properties:
                    containers:
                      minItems: 1
                      maxItems: 32
                      type: array
                      description: The init containers to move. They must come first.
                      items:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    nodeSelector:
                      type: object
                      maxProperties: 32
                      minProperties: 1
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      description: The labels of the nodes that run them.
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    tolerations:
                      description: The stage pod's tolerations.
                      maxItems: 32
                      type: array
                      items:
                        type: object
                        x-kubernetes-validations:
                          - rule: 'has(self.operator) && self.operator == ''Exists'' ? !has(self.value) || self.value == '''' : has(self.key) && self.key != '''''
                            message: a toleration with Exists takes no value, and any other needs a key
                          - rule: '!has(self.tolerationSeconds) || (has(self.effect) && self.effect == ''NoExecute'')'
                            message: tolerationSeconds needs the effect NoExecute
                        properties:
                          key:
                            type: string
                            maxLength: 317
                            pattern: ^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          operator:
                            type: string
                            enum:
                              - Equal
                              - Exists
                          value:
                            type: string
                            maxLength: 63
                            pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          effect:
                            type: string
                            enum:
                              - ''
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                          tolerationSeconds:
                            type: integer
                    zones:
                      description: 'The zones in which a new volume may be made. Default: those with a node for the main pod.'
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                    labels:
                      description: The stage pod's labels. It gets none of the main pod's.
                      type: object
                      maxProperties: 32
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                startBeforeEvict:
                  description: Hold an eviction until the pod's replacement serves.
                  type: object
                  properties:
                    timeout:
                      description: 'How long an eviction waits for the replacement. Default: 10m.'
                      type: string
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) > duration('0s')
                          message: must be a duration above zero, such as 90s or 10m
                    onTimeout:
                      description: After the timeout, Evict (the default) lets the pod go, and Wait goes on holding it.
                      type: string
                      enum:
                        - Evict
                        - Wait
                failover:
                  description: Leave a dead node sooner.
                  type: object
                  properties:
                    tolerationSeconds:
                      description: 'How long a pod stays on a dead node, from when it is noticed (about 50s after it dies). Default: 30.'
                      type: integer
                      minimum: 0
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                operatorSeenAt:
                  description: A running operator renews this every 30 seconds.
                  type: string
                countedAt:
                  description: When the pods were last counted.
                  type: string
                conditions:
                  description: Ready and Conflict.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                matchedPods:
                  description: The unfinished pods that the selectors match.
                  type: integer
                capabilities:
                  description: What each capability does now, or in Audit mode would do.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - summary
                    properties:
                      name:
                        type: string
                      summary:
                        type: string
                stranded:
                  description: How many pods are Pending because of this policy.
                  type: integer
                strandedPods:
                  description: Those pods, up to 1000, as NAMESPACE/NAME.
                  type: array
                  items:
                    type: string
                declined:
                  description: How many cases were left alone, or need attention.
                  type: integer
                notes:
                  description: The first 20 of those cases, each with its reason.
                  type: array
                  items:
                    type: object
                    required:
                      - capability
                      - reason
                      - message
                    properties:
                      capability:
                        type: string
                      reason:
                        type: string
                      object:
                        description: NAMESPACE/KIND/NAME, or KIND/NAME.
                        type: string
                      message:
                        type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: headrooms.stowage.dev
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: stowage.dev
  scope: Cluster
  names:
    kind: Headroom
    listKind: HeadroomList
    plural: headrooms
    singular: headroom
    categories:
      - stowage
    shortNames:
      - hroom
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Mode
          type: string
          jsonPath: .spec.mode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Wanted
          type: integer
          jsonPath: .status.wanted
        - name: Spare
          type: integer
          jsonPath: .status.spare
        - name: Operator seen
          type: date
          jsonPath: .status.operatorSeenAt
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          description: Warm spare nodes or slots, held by placeholder pods that give way to any other.
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63
              message: the name must have at most 63 characters
          properties:
            apiVersion:
              type: string
            metadata:
              type: object
            kind:
              type: string
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.nodes) != has(self.slots)
                  message: give either nodes or slots
                - rule: '!has(self.nodeRequests) || has(self.nodes)'
                  message: nodeRequests goes with nodes
              properties:
                mode:
                  description: Enforce (the default) acts. Audit reports in the status what would be done, and changes nothing.
                  default: Enforce
                  type: string
                  enum:
                    - Enforce
                    - Audit
                nodeSelector:
                  description: 'The labels of the nodes in the pool. Default: every node.'
                  type: object
                  maxProperties: 32
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: every key must be a valid label key
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                tolerations:
                  description: For the pool's taints.
                  maxItems: 32
                  type: array
                  items:
                    type: object
                    x-kubernetes-validations:
                      - rule: 'has(self.operator) && self.operator == ''Exists'' ? !has(self.value) || self.value == '''' : has(self.key) && self.key != '''''
                        message: a toleration with Exists takes no value, and any other needs a key
                      - rule: '!has(self.tolerationSeconds) || (has(self.effect) && self.effect == ''NoExecute'')'
                        message: tolerationSeconds needs the effect NoExecute
                    properties:
                      key:
                        type: string
                        maxLength: 317
                        pattern: ^(([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      operator:
                        type: string
                        enum:
                          - Equal
                          - Exists
                      value:
                        type: string
                        maxLength: 63
                        pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                      effect:
                        type: string
                        enum:
                          - ''
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                      tolerationSeconds:
                        type: integer
                nodes:
                  description: How many whole nodes to keep spare.
                  type: integer
                  minimum: 0
                  maximum: 1000
                nodeRequests:
                  description: 'With nodes: what a placeholder requests to fill a node. Default: measured on the pool''s nodes.'
                  type: object
                  maxProperties: 32
                  minProperties: 1
                  x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: every key must be a valid label key
                  additionalProperties:
                    pattern: ^([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                slots:
                  description: How many pod-sized places to keep spare, and their size.
                  type: object
                  required:
                    - count
                    - requests
                  properties:
                    count:
                      type: integer
                      minimum: 0
                      maximum: 10000
                    requests:
                      type: object
                      maxProperties: 32
                      minProperties: 1
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          message: every key must be a valid label key
                      additionalProperties:
                        pattern: ^([0-9]+([.][0-9]*)?|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                image:
                  description: 'The placeholders'' image. Default: Kubernetes'' pause image.'
                  type: string
                  minLength: 1
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                operatorSeenAt:
                  description: A running operator renews this every 30 seconds.
                  type: string
                conditions:
                  description: 'Ready: all the spare room stands.'
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                wanted:
                  description: Spare nodes or slots asked for.
                  type: integer
                spare:
                  description: Spare nodes or slots that stand now.
                  type: integer
                requests:
                  description: What each placeholder requests.
                  type: object
                  additionalProperties:
                    type: string

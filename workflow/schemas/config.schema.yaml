# galcause.config adds each method's options, and the keys that describe a catalog's contents,
# from the library's own tables.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  results: {type: string, minLength: 1}
  seed: &seed {type: integer, minimum: 0, maximum: 2147483647}
  catalogs:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        targets:
          type: array
          uniqueItems: true
          items: {type: string}
        knowledge: {type: [object, "null"]}
        truth: {type: string}
        mock:
          type: object
          additionalProperties: false
          required: [galaxies, seed]
          properties:
            galaxies: {type: integer, minimum: 1, maximum: 10000000}
            seed: *seed
  methods:
    type: array
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      properties:
        name: {type: string}
        method: {type: string}
        options: {type: object, additionalProperties: false}
  backend: {enum: [cpu, gpu]}
  resampling:
    type: object
    additionalProperties: false
    properties:
      replicates: {type: integer, minimum: 1, maximum: 100000}
      size: {type: integer, minimum: 1}
      scheme: {enum: [subsample, bootstrap]}
      threshold: {type: number, minimum: 0, exclusiveMaximum: 1}
  equations:
    type: object
    additionalProperties: false
    properties:
      engine: {enum: [operon, pysr]}
      graph: {type: string}
      effort: {type: number, exclusiveMinimum: 0, maximum: 1000}
      environment: {type: [string, "null"]}
  execution:
    type: object
    additionalProperties: false
    properties:
      replicates_per_job: {type: [integer, "null"], minimum: 1}
      parts_per_job: {type: integer, minimum: 1}
      dask: {type: [string, "null"]}
      dask_jobs: {type: integer, minimum: 1}
      dask_options: {type: object}
      environment: {enum: [galcause, current]}
  slurm:
    type: object
    additionalProperties: false
    properties:
      account: {type: [string, integer, "null"]}
      partition: {type: [string, "null"]}
      gpu_partition: {type: [string, "null"]}
      gpus: {type: integer, minimum: 0, maximum: 1}

name: cargo profiler
description: Fail a job when a benchmark has got slower, and show the line that did it

inputs:
  args:
    description: The arguments of `cargo profiler bench`, quoted as in a shell
    default: ""
  working-directory:
    description: The folder of the cargo project
    default: .
  comment:
    description: Whether to keep the report in a comment on the pull request
    default: "true"

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROFILER_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" prepare

    - id: tool
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.tool-folder }}
        key: ${{ steps.prepare.outputs.tool-key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" install
    # The plain cache action saves nothing for a job that fails, and this one is made to fail.
    - if: steps.tool.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.tool-folder }}
        key: ${{ steps.prepare.outputs.tool-key }}

    - id: builds
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.build-folders }}
        key: ${{ steps.prepare.outputs.build-key }}
    - id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROFILER_ARGS: ${{ inputs.args }}
        PROFILER_MATRIX: ${{ toJSON(matrix) }}
        PROFILER_FOLDER: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" gate
    - if: ${{ !cancelled() && steps.gate.outputs.report != '' && steps.builds.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.build-folders }}
        key: ${{ steps.prepare.outputs.build-key }}

    # A verdict must not depend on whether there is room for its page.
    - id: page
      if: ${{ !cancelled() && steps.gate.outputs.page != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        path: ${{ steps.gate.outputs.page }}
        archive: false

    # Only this step gets the token, so no benchmark is handed it.
    - if: ${{ !cancelled() && steps.gate.outputs.report != '' && inputs.comment == 'true' }}
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        PROFILER_ARGS: ${{ inputs.args }}
        PROFILER_MATRIX: ${{ toJSON(matrix) }}
        PROFILER_FOLDER: ${{ inputs.working-directory }}
        PROFILER_PAGE_URL: ${{ steps.page.outputs.artifact-url }}
        PROFILER_REPORT: ${{ steps.gate.outputs.report }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" comment

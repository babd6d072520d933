"""Where the user meets jaxdoctor: IPython, JupyterLab, Colab and the command line."""

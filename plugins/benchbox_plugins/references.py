"""The papers that the built-in methods follow, as BibTeX."""

AHMAD_2008 = """
@article{ahmad2008human,
  author = {Ahmad, M. and Lee, S. W.},
  title = {Human action recognition using shape and {CLG}-motion flow from multi-view image sequences},
  journal = {Pattern Recognition},
  volume = {41},
  pages = {2237--2252},
  year = {2008},
}"""

BELONGIE_2002 = """
@article{belongie2002shape,
  author = {Belongie, S. and Malik, J. and Puzicha, J.},
  title = {Shape matching and object recognition using shape contexts},
  journal = {IEEE Transactions on Pattern Analysis and Machine Intelligence},
  volume = {24},
  number = {4},
  pages = {509--522},
  year = {2002},
}"""

DAVIS_1997 = """
@inproceedings{davis1997representation,
  author = {Davis, J. W. and Bobick, A. F.},
  title = {The representation and recognition of human movement using temporal templates},
  booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
  pages = {928--934},
  year = {1997},
}"""

GORELICK_2007 = """
@article{gorelick2007actions,
  author = {Gorelick, L. and Blank, M. and Shechtman, E. and Irani, M. and Basri, R.},
  title = {Actions as space-time shapes},
  journal = {IEEE Transactions on Pattern Analysis and Machine Intelligence},
  volume = {29},
  number = {12},
  pages = {2247--2253},
  year = {2007},
}"""

HSIEH_2011 = """
@inproceedings{hsieh2011human,
  author = {Hsieh, C. H. and Huang, P. S. and Tang, M. D.},
  title = {Human action recognition using silhouette histogram},
  booktitle = {Australasian Computer Science Conference},
  year = {2011},
}"""

HU_1962 = """
@article{hu1962visual,
  author = {Hu, M. K.},
  title = {Visual pattern recognition by moment invariants},
  journal = {IRE Transactions on Information Theory},
  volume = {8},
  number = {2},
  pages = {179--187},
  year = {1962},
}"""

KHOTANZAD_1990 = """
@article{khotanzad1990invariant,
  author = {Khotanzad, A. and Hong, Y. H.},
  title = {Invariant image recognition by {Zernike} moments},
  journal = {IEEE Transactions on Pattern Analysis and Machine Intelligence},
  volume = {12},
  number = {5},
  pages = {489--497},
  year = {1990},
}"""

LING_2007 = """
@article{ling2007shape,
  author = {Ling, H. and Jacobs, D. W.},
  title = {Shape classification using the inner-distance},
  journal = {IEEE Transactions on Pattern Analysis and Machine Intelligence},
  volume = {29},
  number = {2},
  pages = {286--299},
  year = {2007},
}"""

NAIR_2010 = """
@mastersthesis{nair2010action,
  author = {Nair, B. M.},
  title = {Action Recognition Based on Multi-Level Representation of {3D} Shape},
  school = {Old Dominion University},
  year = {2010},
}"""

TABBONE_2006 = """
@article{tabbone2006new,
  author = {Tabbone, S. and Wendling, L. and Salmon, J. P.},
  title = {A new shape descriptor defined on the {Radon} transform},
  journal = {Computer Vision and Image Understanding},
  volume = {102},
  pages = {42--51},
  year = {2006},
}"""

WANG_2012 = """
@article{wang2012shape,
  author = {Wang, J. and Bai, X. and You, X. and Liu, W. and Latecki, L. J.},
  title = {Shape matching and classification using height functions},
  journal = {Pattern Recognition Letters},
  volume = {33},
  number = {2},
  pages = {134--143},
  year = {2012},
}"""

YU_2010 = """
@article{yu2010efficient,
  author = {Yu, C. C. and Cheng, H. Y. and Cheng, C. H. and Fan, K. C.},
  title = {Efficient human action and gait analysis using multiresolution motion energy histogram},
  journal = {EURASIP Journal on Advances in Signal Processing},
  volume = {2010},
  year = {2010},
  doi = {10.1155/2010/975291},
}"""

DALAL_2005 = """
@inproceedings{dalal2005histograms,
  author = {Dalal, N. and Triggs, B.},
  title = {Histograms of oriented gradients for human detection},
  booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
  volume = {1},
  pages = {886--893},
  year = {2005},
}"""

KUHL_1982 = """
@article{kuhl1982elliptic,
  author = {Kuhl, F. P. and Giardina, C. R.},
  title = {Elliptic {F}ourier features of a closed contour},
  journal = {Computer Graphics and Image Processing},
  volume = {18},
  number = {3},
  pages = {236--258},
  year = {1982},
}"""

WIGHTMAN_2019 = """
@misc{wightman2019timm,
  author = {Wightman, R.},
  title = {{PyTorch} Image Models},
  howpublished = {github.com/huggingface/pytorch-image-models},
  year = {2019},
}"""

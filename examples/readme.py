"""Two of scikit-learn's data sets in one picture. Writes readme.png, as kept in docs/images."""

from matplotlib import pyplot
from PIL import Image
from sklearn.datasets import load_diabetes, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesfast as bf

pyplot.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9})
figure, (left, right) = pyplot.subplots(1, 2, figsize=(8.4, 3.2), layout="constrained")

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
regression = make_pipeline(StandardScaler(), bf.BayesianRidge()).fit(X, y)
bf.plot.coefficients(regression, ax=left)
left.set_title("Diabetes: progression for each sd of a measurement", fontsize=10)

iris = load_iris(as_frame=True)
flowers = iris.frame[iris.target > 0]
X, y = flowers[["petal length (cm)", "petal width (cm)"]], iris.target_names[flowers.target]
bf.plot.decision(bf.BayesianLogisticRegression().fit(X, y), X, y, ax=right)
right.set_title("Iris: a boundary, and how sure it is", fontsize=10)

figure.savefig("readme.png", dpi=140)
# A palette keeps the file small.
picture = Image.open("readme.png").convert("RGB")
picture.quantize(method=Image.Quantize.MAXCOVERAGE).save("readme.png", optimize=True)
